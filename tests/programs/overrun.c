/* Fills one element past the end of a tensor, on the back end that it is given, which shows that
 * the tool that watches the other tests would see it. */
#include "base/view.h"
#include "tensor/tensor.h"

#include <keel/keel.h>

int main(int argc, char **argv) {
    keel_device *device = keel_device_open(argc > 1 ? argv[1] : NULL);
    keel_tensor *x = keel_zeros(device, KEEL_F32, KEEL_SHAPE(5));
    keel_status status = keel_eval(x);
    if (status == KEEL_OK) {
        keel_range range = view_range(&x->view);
        range.length++;
        status = device_fill(device, range, keel_f32(1));
    }
    if (status == KEEL_OK) status = keel_eval(x);
    keel_release(x);
    keel_device_release(device);
    return status != KEEL_OK;
}
