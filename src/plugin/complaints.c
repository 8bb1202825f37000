// Notes the first answer of a plug-in that is out of range, and fails the run with it.
#include "plugin/policy_unit.h"

#include <inttypes.h>

bool gs_complain(const PolicyUnit *own, const char *format, ...) {
    Complaint *complaint = own->complaint;
    if (atomic_exchange(&complaint->is_made, true)) return false;
    gsim_error where = {0}, what;
    va_list values;
    va_start(values, format);
    gs_error_set_list(&what, GSIM_OK, format, values);
    va_end(values);
    if (own->part) gs_error_append(&where, "in %s %u, ", own->part, own->unit.number);
    if (own->host) {
        gs_error_append(&where, "at cycle %" PRIu64 ", ", own->unit.cycle);
        complaint->time = time_of_tick(own->host->beat, own->unit.cycle);
    }
    snprintf(complaint->text, sizeof complaint->text, "%.70s%.160s", where.message, what.message);
    atomic_store(&own->plugins->has_wrong_answer, true);
    return false;
}

bool gs_wrong_answer(const PolicyUnit *own, const char *hook, uint64_t value, const char *wanted) {
    return gs_complain(own, "%s returned %" PRIu64 ", which is not %s", hook, value, wanted);
}

bool gs_plugins_check(const Plugins *plugins, gsim_error *error) {
    const PolicyUnit *first = NULL;
    if (!atomic_load(&plugins->has_wrong_answer)) return true;
    for (uint32_t i = 0; i < plugins->units.count; i++) {
        const PolicyUnit *own = plugins->units.items[i];
        if (atomic_load(&own->complaint->is_made) &&
            (!first || own->complaint->time < first->complaint->time))
            first = own;
    }
    gs_error_set(error, GSIM_FAILED, "the %s '%s' gave an answer that is out of range: ",
                 first->is_of_mechanism ? "mechanism" : "policy", first->policy->name);
    if (!first->host)
        gs_error_append(error, "by cycle %" PRIu64 ", ",
                        gs_engine_time(plugins->engine) / period_of(plugins->config->clock_core));
    gs_error_append(error, "%s", first->complaint->text);
    return false;
}
