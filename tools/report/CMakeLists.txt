# Reading a trace takes time for each task. The rest is plumbing, which is slow to optimise.
set(per_task catalogue.cpp device_replay.cpp exports.cpp graph_builder.cpp ledger.cpp measure.cpp
             page_data.cpp prediction.cpp replay.cpp thread_replay.cpp trace_reader.cpp)
set(plumbing page.cpp read_run.cpp summary.cpp text.cpp verdict.cpp)

add_library(heddle_report_plumbing OBJECT ${plumbing})
target_compile_options(heddle_report_plumbing PRIVATE ${plumbing_options})
add_library(heddle_report STATIC ${per_task} $<TARGET_OBJECTS:heddle_report_plumbing>)
foreach(target heddle_report heddle_report_plumbing)
  target_include_directories(${target} INTERFACE ${PROJECT_SOURCE_DIR}/tools)
  target_link_libraries(${target} PUBLIC ${heddle_layers} fmt::fmt-header-only nlohmann_json::nlohmann_json)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endforeach()
