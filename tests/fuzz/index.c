/* A shard index, in the folder that seeds.c makes. The tensor "outside" is only in the folder
 * above.
 */
#include "fuzz.h"

#define INDEX "shards/model.safetensors.index.json"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *file = fopen(INDEX, "wb");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    keel_dict *dict = keel_load(INDEX, small_cpu(), NULL);
    require(!keel_dict_has(dict, "outside"));
    use_up(dict);
    return 0;
}
