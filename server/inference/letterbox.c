#include "server/inference/letterbox.h"

#include <math.h>
#include <string.h>

#include "core/images/resize.h"

enum {
    PADDING_LEVEL = 114 /* the grey that YOLO models are trained with */
};

/* One axis, in pixels. */
struct letterbox_axis {
    int original; /* the image's side */
    int tensor;
    int start; /* of the resized image in the tensor */
    int length;
};

static struct letterbox_axis fit_axis(enum tensor_fit fit, int original, int tensor, double scale)
{
    int length = fit == FIT_STRETCH ? tensor : image_clamp((int)rint(original * scale), 1, tensor);
    int start = fit == FIT_LETTERBOX ? (tensor - length) / 2 : 0;
    return (struct letterbox_axis){original, tensor, start, length};
}

static void place_image(const struct tensor_input *input, const struct image *image,
                        struct letterbox_axis *across, struct letterbox_axis *down)
{
    int width = input->width > 0 ? input->width : image->width;
    int height = input->height > 0 ? input->height : image->height;
    double scale = fmin((double)width / image->width, (double)height / image->height);
    *across = fit_axis(input->fit, image->width, width, scale);
    *down = fit_axis(input->fit, image->height, height, scale);
}

bool letterbox_image(struct arena *arena, const struct tensor_input *input,
                     const struct image *image, struct image *fitted)
{
    struct letterbox_axis across;
    struct letterbox_axis down;
    place_image(input, image, &across, &down);
    struct image sized = *image;
    if ((across.length != image->width || down.length != image->height) &&
        !(input->antialias
              ? image_resize(arena, image, across.length, down.length, RESIZE_BILINEAR, &sized)
              : image_resize_linear(arena, image, across.length, down.length, &sized))) {
        return false;
    }
    if (input->fit == FIT_STRETCH) {
        *fitted = sized;
        return true;
    }
    if (!image_create(arena, across.tensor, down.tensor, fitted)) {
        return false;
    }
    memset(fitted->pixels, PADDING_LEVEL, image_size(fitted));
    for (int y = 0; y < sized.height; y++) {
        memcpy(image_row(fitted, down.start + y) + (size_t)across.start * IMAGE_CHANNELS,
               image_row(&sized, y), image_row_size(&sized));
    }
    return true;
}

/* A box that reaches into padding is clipped to the image, as YOLO's own scripts do. */
static double in_image(struct letterbox_axis axis, bool normalized, double position)
{
    double at = normalized ? position * axis.tensor : position;
    if (axis.length < axis.tensor) {
        at = fmin(fmax(at, axis.start), axis.start + axis.length);
    }
    return (at - axis.start) * ((double)axis.original / axis.length);
}

struct corners letterbox_box_to_image(const struct tensor_input *input, const struct image *image,
                                      bool normalized, struct corners box)
{
    struct letterbox_axis across;
    struct letterbox_axis down;
    place_image(input, image, &across, &down);
    return (struct corners){
        in_image(across, normalized, box.left), in_image(down, normalized, box.top),
        in_image(across, normalized, box.right), in_image(down, normalized, box.bottom)};
}
