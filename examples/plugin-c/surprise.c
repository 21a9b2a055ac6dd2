/* A detector in C: the negative log-probability of the given label.
 *
 *   cc -shared -fPIC -I aed-plugin/include examples/plugin-c/surprise.c -o libsurprise.so -lm
 *   aed check examples/intents.csv --plugin ./libsurprise.so --detector surprise
 */
#include <math.h>

#include "aed_plugin.h"

static int32_t run(const void *state, const AedInput *input, AedOutput *output) {
    (void)state;
    for (size_t i = 0; i < input->instance_count; i++) {
        const float *row = input->probabilities.values + i * input->probabilities.columns;
        output->scores[i] = -log(fmax(row[input->instances[i].label], 1e-30));
    }
    output->count = input->instance_count;
    return AED_OK;
}

static const AedDetector SURPRISE = {
    .size = sizeof(AedDetector),
    .name = AED_LITERAL("surprise"),
    .summary = AED_LITERAL("The negative log-probability of the given label"),
    .kind = AED_SCORER,
    .tasks = AED_TEXT | AED_TOKEN | AED_SPAN | AED_MULTILABEL | AED_ASPECT,
    .needs = AED_PROBABILITIES,
    .run = run,
};

static const AedDetector *const DETECTORS[] = {&SURPRISE};
static const AedPlugin PLUGIN = {.size = sizeof(AedPlugin), .detectors = DETECTORS, .detector_count = 1};

uint32_t aed_plugin_abi_version(void) { return AED_ABI_VERSION; }
const AedPlugin *aed_plugin(void) { return &PLUGIN; }
