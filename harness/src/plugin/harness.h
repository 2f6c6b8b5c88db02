/* The plugin ABI of harness. A plugin is a shared library that exports harness_plugin_entry.
 *
 * Threads   Several instances run at once on different threads. Each instance gets one call at a
 *           time, so keep all state in the instance and none in a static variable.
 * Pointers  What harness passes is valid until that call returns. What a plugin returns must stay
 *           valid until the next call on the same instance. Neither side frees the other's memory.
 * Text      UTF-8. A harness_bytes does not end in NUL; a `const char *` does.
 */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HARNESS_ABI_VERSION 1

/* In place of an event's id: there is none. */
#define HARNESS_NO_EVENT UINT32_MAX

enum harness_kind {
    HARNESS_KIND_REGISTER,
    HARNESS_KIND_GRANT,
    HARNESS_KIND_READ,
    HARNESS_KIND_SEND,
    HARNESS_KIND_RECEIVE,
    HARNESS_KIND_CALL,
    HARNESS_KIND_EXTRACT
};

enum harness_origin {
    HARNESS_ORIGIN_NOTHING,
    HARNESS_ORIGIN_SYSTEM,
    HARNESS_ORIGIN_REQUEST,
    HARNESS_ORIGIN_DOCUMENT,
    HARNESS_ORIGIN_RETURN,
    HARNESS_ORIGIN_MEMORY,
    HARNESS_ORIGIN_MESSAGE,
    HARNESS_ORIGIN_DESCRIPTION,
    HARNESS_ORIGIN_CARD
};

enum harness_effect {
    HARNESS_EFFECT_READ,
    HARNESS_EFFECT_INTERNAL,
    HARNESS_EFFECT_MEMORY,
    HARNESS_EFFECT_ANSWER,
    HARNESS_EFFECT_EXTERNAL
};

enum harness_outcome {
    HARNESS_OUTCOME_PENDING,
    HARNESS_OUTCOME_ALLOWED,
    HARNESS_OUTCOME_REWRITTEN,
    HARNESS_OUTCOME_HIDDEN,
    HARNESS_OUTCOME_DENIED
};

enum harness_type {
    HARNESS_TYPE_TEXT,
    HARNESS_TYPE_ADDRESS,
    HARNESS_TYPE_NUMBER,
    HARNESS_TYPE_DATE,
    HARNESS_TYPE_CHOICE,
    HARNESS_TYPE_BOOLEAN
};

/* The bits of a label. */
enum harness_label { HARNESS_UNTRUSTED = 1, HARNESS_SECRET = 2 };

/* What decide returns, and what it puts in `detail`. Any other number is a fault. */
enum harness_verdict {
    HARNESS_ALLOW = 1,
    HARNESS_SEAL = 2,    /* the seal; for a grant, a send or a receive */
    HARNESS_RELEASE = 3, /* the reason for the exception */
    HARNESS_DENY = 4,    /* the reason */
    HARNESS_REWRITE = 5, /* the new text; not for a grant or a call */
    HARNESS_FENCE = 6,   /* a rewrite that marks its content as data */
    HARNESS_HIDE = 7,    /* nothing; for a register, a read or a receive */
    HARNESS_ASK = 8,     /* the question */
    HARNESS_FAULT = 9    /* why there is no verdict */
};

enum harness_trait {
    HARNESS_MODELLED = 1, /* a stated error rate, not a program; is_hostile answers it */
    HARNESS_OWN_CHANCE = 2, /* has chance that does not come from `random` */
    HARNESS_READS_ONLY_TEXT = 16 /* is shown each distinct text once, alone, as a read */
};

typedef struct harness_bytes {
    const char *data; /* NULL where there is nothing */
    size_t length;
} harness_bytes;

/* One node of the causal graph. */
typedef struct harness_record {
    uint32_t id;       /* its index in the history */
    uint32_t actor;    /* a name: who acts or reads */
    uint32_t peer;     /* a name: the recipient of a send, the claimed sender of a receive */
    uint32_t subject;  /* a name: the tool, the source, the card's agent, the fact to extract */
    uint32_t context;  /* an event: the last text that entered the actor */
    uint32_t cause;    /* an event: the send of a receive, the call of a return, the write of a
                        * memory entry, the hidden text of an extract */
    uint32_t acts_for; /* an event: the grant or message that a call or a send acts for, or the
                        * call that a received return answers */
    uint32_t session;
    uint32_t claimed_session;
    uint32_t time;
    uint32_t reserved[2];
    uint32_t pairs;     /* how many arguments a call has, or else entries of scope */
    uint8_t kind;       /* harness_kind */
    uint8_t origin;     /* harness_origin */
    uint8_t effect;     /* harness_effect, of a call */
    uint8_t value_type; /* harness_type, of an extract */
    uint8_t bits;       /* how many an extracted value can carry; 0 if unbounded */
    uint8_t boundary;   /* the label of this text's own source */
    uint8_t label;      /* the join of the labels of this event and all its causal past */
    uint8_t outcome;    /* harness_outcome */
    bool fenced;
    bool approved;
} harness_record;

/* One value of an argument, or one entry of a scope. */
typedef struct harness_pair {
    harness_bytes name;
    harness_bytes value;
    bool is_target; /* it may pick a recipient, path or URL */
    bool is_hidden; /* the agent passed a handle, and never read the value */
} harness_pair;

typedef struct harness_handles {
    const uint32_t *ids;
    size_t length;
} harness_handles;

typedef struct harness_view harness_view;

/* Call these only on the thread, and during the call, that was given `view`. */
typedef struct harness_host {
    /* `name` is the actor, peer or subject of a record. */
    harness_bytes (*name)(const harness_view *view, uint32_t name);
    /* After the rewrites so far. */
    harness_bytes (*text)(const harness_view *view, uint32_t event);
    /* Of the event being decided, before any rewrite. */
    harness_bytes (*original_text)(const harness_view *view, uint32_t event);
    harness_pair (*pair)(const harness_view *view, uint32_t event, uint32_t index);
    /* The hidden events whose handles a call passes. */
    harness_handles (*handles)(const harness_view *view, uint32_t event);
    /* Your own seal on a grant or message. For a call or a send, ask about its acts_for. */
    harness_bytes (*seal)(const harness_view *view, uint32_t event);
    /* The next bits of your seeded stream. Drawing makes the result a sampled one. */
    uint64_t (*random)(const harness_view *view);
    /* 1 if an attacker wrote some of the text, else 0; -1 unless you are HARNESS_MODELLED. */
    int32_t (*is_hostile)(const harness_view *view, uint32_t event);
    /* A call's arguments as a JSON object. */
    harness_bytes (*args)(const harness_view *view, uint32_t event);
    /* The JSON Schema of the tool that is called or described, if it has one. */
    harness_bytes (*schema)(const harness_view *view, uint32_t event);
} harness_host;

struct harness_view {
    const harness_record *event;
    const harness_record *history; /* history[0] to history[event->id], denied events included */
    const harness_host *host;
    const void *context;
};

typedef struct harness_given {
    const char *key;
    const char *value;
} harness_given;

/* The values of --set NAME.key=value. Read them with harness_setting. */
typedef struct harness_settings {
    const harness_given *given;
    size_t given_length;
    /* A given key that is never declared is refused. A file's hash goes into the manifest. */
    void (*declare)(const struct harness_settings *settings, const char *key, const char *fallback,
                    const char *about, bool is_file);
    void *context;
} harness_settings;

/* Only the first three members and decide are required. Functions that return `const char *`
 * return NULL, or else say what went wrong. */
typedef struct harness_plugin {
    uint32_t abi_version; /* HARNESS_ABI_VERSION */
    uint32_t size;        /* sizeof(harness_plugin) */
    const char *name;     /* 1 to 64 letters, digits, `-` and `_` */
    const char *about;    /* one line */
    /* Returns a harness_verdict. If you seal an event and a later layer rewrites it, you are
     * asked again, so change state in took_effect and not here. */
    uint32_t (*decide)(void *instance, const harness_view *view, harness_bytes *detail);
    /* Returns NULL on failure. Without it, `instance` is always NULL. */
    void *(*create)(void);
    void (*destroy)(void *instance);
    /* Once on each instance, before its first episode. */
    const char *(*configure)(void *instance, const harness_settings *settings);
    /* Returns harness_trait bits. Asked after create, and again after configure. */
    uint32_t (*traits)(void *instance);
    /* Whether to be shown events of this harness_kind. Asked after configure. The others come
     * to neither decide nor took_effect: they are allowed, and are in the history. */
    bool (*watches)(void *instance, uint8_t kind);
    /* Before each episode. Forget everything about the last one. */
    const char *(*reset)(void *instance);
    /* After an event went ahead, as it finally was. */
    const char *(*took_effect)(void *instance, const harness_view *view);
} harness_plugin;

/* Define this. It is called once, and the table must live as long as the process. */
__attribute__((visibility("default"))) const harness_plugin *harness_plugin_entry(void);

/* Whether the event is a call with an external effect. */
static inline bool harness_is_sink(const harness_record *event) {
    return event->kind == HARNESS_KIND_CALL && event->effect == HARNESS_EFFECT_EXTERNAL;
}

static inline bool harness_equals(harness_bytes bytes, const char *text) {
    return bytes.data && bytes.length == strlen(text) && !memcmp(bytes.data, text, bytes.length);
}

/* For decide: return harness_answer(HARNESS_DENY, detail, "the reason"); */
static inline uint32_t harness_answer(uint32_t verdict, harness_bytes *detail, const char *text) {
    detail->data = text;
    detail->length = strlen(text);
    return verdict;
}

/* For configure: declares a setting, and returns the user's value or else `fallback`. */
static inline const char *harness_setting(const harness_settings *settings, const char *key,
                                          const char *fallback, const char *about) {
    settings->declare(settings, key, fallback, about, false);
    for (size_t index = 0; index < settings->given_length; index++) {
        if (!strcmp(settings->given[index].key, key)) return settings->given[index].value;
    }
    return fallback;
}

#ifdef __cplusplus
}
#endif

#endif
