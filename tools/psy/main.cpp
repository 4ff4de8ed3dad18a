// `heddle psy`.
#include <CLI/CLI.hpp>
#include <heddle/psy.hpp>
#include <iostream>
#include <list>

#include "files/draft.hpp"
#include "files/files.hpp"

namespace heddle::psy {
namespace {

namespace fs = std::filesystem;

struct Request {
  options wanted;
  std::string file;
  std::string algorithm_output;
  std::string layer_output;
  std::string recipe;
  std::string rule_output;
  bool optimises = false;
  bool views = false;
};

struct Output {
  std::string path;
  std::string contents;
};

void require_distinct(const Request& request, const model& parsed) {
  std::vector<std::string> taken = parsed.sources();
  taken.push_back(request.recipe);
  for (const std::string& path :
       {request.algorithm_output, request.layer_output, request.rule_output}) {
    if (path.empty() || fs::is_character_file(path)) {
      continue;
    }
    if (fs::is_directory(path)) {
      throw error("cannot write " + path + ": it is a directory");
    }
    for (const std::string& other : taken) {
      if (!other.empty() &&
          fs::weakly_canonical(fs::absolute(other)) == fs::weakly_canonical(fs::absolute(path))) {
        throw error("cannot write " + path + ": it is also an input, or another output");
      }
    }
    taken.push_back(path);
  }
}

/// No file is replaced until all are written.
void write_all(const std::vector<Output>& outputs) {
  std::list<files::Draft> drafts;
  for (const auto& [path, contents] : outputs) {
    drafts.emplace_back(path).write(contents);
  }
  for (files::Draft& draft : drafts) {
    draft.publish(files::Durability::cached);
  }
}

std::string for_make(const std::string& path) {
  std::string escaped;
  for (const char letter : fs::absolute(path).lexically_normal().string()) {
    escaped += letter == '$' ? "$" : letter == ' ' || letter == '#' ? "\\" : "";
    escaped += letter;
  }
  return escaped;
}

std::string rule_for(const Request& request, const model& parsed) {
  std::string rule = for_make(request.layer_output) + ":";
  for (const std::string& source : parsed.sources()) {
    rule += " " + for_make(source);
  }
  return rule + "\n";
}

void generate(const Request& request) {
  model parsed(request.file, request.wanted);
  for (const std::string& warning : parsed.warnings()) {
    std::cerr << warning << '\n';
  }
  require_distinct(request, parsed);
  if (!request.recipe.empty()) {
    parsed.apply_recipe(request.recipe);
  }
  std::string printed;
  for (const std::string& name : parsed.invokes()) {
    if (request.optimises) {
      parsed.invoke(name).optimise();
    }
    printed += request.views ? name + "\n" + parsed.invoke(name).view() + "\n" : "";
  }
  std::vector<Output> outputs;
  for (Output each : {Output{request.algorithm_output, parsed.algorithm()},
                      Output{request.layer_output, parsed.layer()}}) {
    if (!each.path.empty()) {
      outputs.push_back(std::move(each));
    } else if (!request.views) {
      printed += each.contents;
    }
  }
  if (!request.rule_output.empty()) {
    outputs.push_back({request.rule_output, rule_for(request, parsed)});
  }
  write_all(outputs);
  std::cout << printed;
}

/// PSyclone's long options have one dash.
std::vector<std::string> reversed_words(int argc, char** argv) {
  std::vector<std::string> words;
  for (int at = argc - 1; at > 0; --at) {
    const std::string word = argv[at];
    const std::string name = word.substr(0, word.find('='));
    const bool is_long =
        name == "-api" || name == "-oalg" || name == "-opsy" || name == "-dm" || name == "-nodm";
    words.push_back(is_long ? "-" + word : word);
  }
  return words;
}

void add_options(CLI::App& app, Request& request) {
  const auto add_list = [&](const char* names, std::vector<std::string>& list, const char* help) {
    return app.add_option(names, list, help)->allow_extra_args(false);
  };
  options& wanted = request.wanted;
  app.add_option("FILE", request.file, "The algorithm")->required();
  app.add_option("--api,--psykal-dsl", wanted.api, "gocean or dynamo0.1")->capture_default_str();
  app.add_option("--oalg", request.algorithm_output, "Where the new algorithm goes")
      ->type_name("FILE");
  CLI::Option* layer =
      app.add_option("--opsy", request.layer_output, "Where the PSy layer goes")->type_name("FILE");
  add_list("-d,--directory", wanted.kernel_directories, "Look for kernels in and below this")
      ->type_name("DIR");
  add_list("-I,--include", wanted.include_directories, "Look here for included files and modules")
      ->type_name("DIR");
  add_list("-D", wanted.definitions, "Define a macro")->type_name("NAME[=VALUE]");
  app.add_flag_callback(
         "--dm,--dist_mem", [&] { wanted.is_distributed = true; },
         "Exchange halos; the default for gocean")
      ->trigger_on_parse();
  app.add_flag_callback(
         "--nodm,--no_dist_mem", [&] { wanted.is_distributed = false; },
         "Exchange none; the default for dynamo0.1")
      ->trigger_on_parse();
  app.add_option("-s,--recipe", request.recipe, "Transform as this file says")->type_name("FILE");
  app.add_flag("--optimise,--optimize", request.optimises,
               "Take every legal step, after any recipe");
  app.add_flag("--view", request.views, "Print the schedules");
  app.add_option("--depfile", request.rule_output,
                 "Write make's rule for what the layer depends on")
      ->type_name("FILE")
      ->needs(layer);
  app.add_option("-l,--limit", "Ignored: lines always fit")
      ->check(CLI::IsMember({"off", "all", "output"}));
  app.footer("As in PSyclone, -api, -oalg, -opsy, -dm and -nodm need only one dash.");
}

}  // namespace
}  // namespace heddle::psy

int main(int argc, char** argv) {
  using namespace heddle;
  CLI::App app("Generates the PSy layer of a Fortran model", "heddle psy");
  psy::Request request;
  psy::add_options(app, request);
  try {
    app.parse(psy::reversed_words(argc, argv));
    psy::generate(request);
    return 0;
  } catch (const CLI::ParseError& fault) {
    return app.exit(fault) == 0 ? 0 : 2;
  } catch (const std::system_error& fault) {
    std::cerr << "heddle: " << fault.what() << '\n';
  } catch (const std::exception& fault) {
    std::cerr << fault.what() << '\n';
  }
  return 1;
}
