// The directives that stand in a function. Each throws Fault.
#pragma once

#include "ompss/clauses.hpp"
#include "ompss/context.hpp"

namespace heddle::directives::ompss {

void translate_inline_task(Context& context, const Clauses& clauses);
/// `taskloop`, or `for` outside any `parallel`.
void translate_loop(Context& context, const Clauses& clauses, bool is_worksharing);
void translate_taskwait(Context& context, const Directive& directive);

}  // namespace heddle::directives::ompss
