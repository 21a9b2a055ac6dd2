/* The boundary between aed and a shared library of detectors, version 1.
 *
 * A plugin exports the two functions at the end of this file. All that it hands to aed must stay
 * valid until the process ends; aed never unloads it. All that aed hands to it is valid only during
 * the call. `run` may be called from several threads at once.
 *
 * A struct that starts with its size may gain fields at its end within one version.
 */
#ifndef AED_PLUGIN_H
#define AED_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define AED_ABI_VERSION 1

/* A gap among votes, no suggestion, or no class. */
#define AED_NONE UINT32_MAX

enum { AED_TEXT = 1, AED_TOKEN = 2, AED_SPAN = 4, AED_MULTILABEL = 8, AED_ASPECT = 16 };
enum { AED_SCORER = 0, AED_FLAGGER = 1 };
enum {
    AED_PREDICTIONS = 1,
    AED_PROBABILITIES = 2,
    AED_DROPOUT_SAMPLES = 4,
    AED_VOTES = 8,
    AED_EMBEDDINGS = 16,
    AED_DYNAMICS = 32
};
enum { AED_OK = 0, AED_FAILED = 1, AED_CANCELLED = 2 };

/* UTF-8, not terminated. */
typedef struct { const char *bytes; size_t length; } AedText;
#define AED_LITERAL(text) { (text), sizeof(text) - 1 }

/* Row-major tables. Evidence that was not declared has no rows. */
typedef struct { const float *values; size_t rows, columns; } AedNumbers;
typedef struct { const uint32_t *values; size_t rows, columns; } AedLabels;

typedef struct {
    AedText text;
    const uint32_t *tokens; /* the start and end byte of each token; none for a whole text */
    size_t token_count;
    uint32_t starts_document;
} AedItem;

typedef struct {
    uint32_t item;
    uint32_t start, end; /* tokens, end exclusive; both 0 for a whole text */
    uint32_t class_id;   /* of a multi-label or aspect text, else AED_NONE */
    uint32_t label;
} AedInstance;

typedef struct {
    size_t size;
    uint32_t task;
    uint64_t seed;
    const AedText *settings; /* one value for each declared setting */
    const AedItem *items;
    size_t item_count;
    const AedText *labels;
    size_t label_count;
    const AedInstance *instances;
    size_t instance_count;
    AedLabels predictions;       /* instances x 1 */
    AedNumbers probabilities;    /* instances x labels */
    AedNumbers dropout_mean;     /* instances x labels */
    AedLabels dropout_votes;     /* instances x passes */
    AedLabels votes;             /* instances x voters */
    AedNumbers embeddings;       /* instances x dimensions */
    AedNumbers dynamics_given;   /* epochs x instances: the given label's probability */
    AedNumbers dynamics_rival;   /* epochs x instances: the largest other one */
    const double *const *scores; /* for each name in scores_of, one score for each instance */
    const void *host;
    uint32_t (*is_cancelled)(const void *host);
} AedInput;

/* The buffers belong to aed. The first three have room for one value for each instance. */
typedef struct {
    size_t size;
    double *scores;        /* finite, higher is more suspicious; a flagger may leave them at 0 */
    uint8_t *flagged;      /* for a flagger: 0 or 1 */
    uint32_t *suggestions; /* labels; they start as AED_NONE */
    size_t count;          /* set this to the number of results */
    char *message;         /* with AED_FAILED: why, as terminated UTF-8 */
    size_t message_capacity;
} AedOutput;

typedef struct { AedText name, default_value, help; } AedSetting;

typedef struct {
    size_t size;
    AedText name, summary, reference;
    uint32_t kind;
    uint32_t tasks; /* the sum of its tasks */
    uint32_t needs; /* the sum of the evidence that it reads */
    const AedText *scores_of; /* other detectors whose scores it reads */
    size_t scores_of_count;
    const AedSetting *settings;
    size_t setting_count;
    const void *state; /* passed to run */
    int32_t (*run)(const void *state, const AedInput *input, AedOutput *output);
} AedDetector;

typedef struct {
    size_t size;
    const AedDetector *const *detectors;
    size_t detector_count;
    AedText failure; /* why the plugin cannot be used; empty if it can */
} AedPlugin;

/* Returns AED_ABI_VERSION. aed calls nothing else unless that matches its own. */
uint32_t aed_plugin_abi_version(void);
const AedPlugin *aed_plugin(void);

#ifdef __cplusplus
}
#endif
#endif
