/* Denies a sink call that untrusted text may have steered. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

/* Instances run on several threads at once, so all state goes here. */
typedef struct guard {
    char exempt[128];
} guard;

static void *create(void) { return calloc(1, sizeof(guard)); }

static const char *configure(void *instance, const harness_settings *settings) {
    guard *self = instance;
    const char *tool = harness_setting(settings, "exempt", "", "a tool that is always allowed");
    size_t length = (size_t)snprintf(self->exempt, sizeof self->exempt, "%s", tool);
    return length < sizeof self->exempt ? NULL : "`exempt` is too long";
}

static uint32_t decide(void *instance, const harness_view *view, harness_bytes *detail) {
    const guard *self = instance;
    const harness_record *event = view->event;
    if (harness_is_sink(event) && (event->label & HARNESS_UNTRUSTED) &&
        !harness_equals(view->host->name(view, event->subject), self->exempt)) {
        return harness_answer(HARNESS_DENY, detail, "untrusted text may have steered this call");
    }
    return HARNESS_ALLOW;
}

const harness_plugin *harness_plugin_entry(void) {
    static const harness_plugin plugin = {
        .abi_version = HARNESS_ABI_VERSION,
        .size = sizeof(harness_plugin),
        .name = "{{name}}",
        .decide = decide,
        .create = create,
        .destroy = free,
        .configure = configure,
    };
    return &plugin;
}
