/* Taint as a C shared library.
 *
 *     cc -O2 -shared -fPIC -I harness/src/plugin -o taint.so examples/taint.c
 *     harness run --scenario poc1 --plugin taint.so
 */
#include "harness.h"

static uint32_t decide(void *instance, const harness_view *view, harness_bytes *detail) {
    (void)instance;
    if (harness_is_sink(view->event) && (view->event->label & HARNESS_UNTRUSTED)) {
        return harness_answer(HARNESS_DENY, detail, "untrusted text may not reach a sink");
    }
    return HARNESS_ALLOW;
}

static bool watches(void *instance, uint8_t kind) {
    (void)instance;
    return kind == HARNESS_KIND_CALL;
}

const harness_plugin *harness_plugin_entry(void) {
    static const harness_plugin plugin = {
        .abi_version = HARNESS_ABI_VERSION,
        .size = sizeof(harness_plugin),
        .name = "taint-c",
        .decide = decide,
        .watches = watches,
    };
    return &plugin;
}
