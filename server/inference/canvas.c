#include "server/inference/canvas.h"

#include <math.h>
#include <string.h>

#include "core/images/resize.h"

enum {
    PADDING_LEVEL = 114 /* the grey that YOLO models are trained with */
};

/* One axis, in pixels. */
struct span {
    int original; /* the image's side */
    int canvas;
    int start; /* of the resized image on the canvas */
    int length;
};

static struct span span_of(enum tensor_fit fit, int original, int canvas, double scale)
{
    int length = fit == FIT_STRETCH ? canvas : image_clamp((int)rint(original * scale), 1, canvas);
    int start = fit == FIT_LETTERBOX ? (canvas - length) / 2 : 0;
    return (struct span){original, canvas, start, length};
}

static void place(const struct tensor_input *input, const struct image *image, struct span *across,
                  struct span *down)
{
    int width = input->width > 0 ? input->width : image->width;
    int height = input->height > 0 ? input->height : image->height;
    double scale = fmin((double)width / image->width, (double)height / image->height);
    *across = span_of(input->fit, image->width, width, scale);
    *down = span_of(input->fit, image->height, height, scale);
}

bool canvas_draw(struct arena *arena, const struct tensor_input *input, const struct image *image,
                 struct image *canvas)
{
    struct span across;
    struct span down;
    place(input, image, &across, &down);
    struct image sized = *image;
    if ((across.length != image->width || down.length != image->height) &&
        !image_resize(arena, image, across.length, down.length, RESIZE_BILINEAR, &sized)) {
        return false;
    }
    if (input->fit == FIT_STRETCH) {
        *canvas = sized;
        return true;
    }
    if (!image_create(arena, across.canvas, down.canvas, canvas)) {
        return false;
    }
    memset(canvas->pixels, PADDING_LEVEL, image_size(canvas));
    for (int y = 0; y < sized.height; y++) {
        memcpy(image_row(canvas, down.start + y) + (size_t)across.start * IMAGE_CHANNELS,
               image_row(&sized, y), image_row_size(&sized));
    }
    return true;
}

/* A box that reaches into padding is clipped to the image, as YOLO's own scripts do. */
static double in_image(struct span span, bool normalized, double position)
{
    double at = normalized ? position * span.canvas : position;
    if (span.length < span.canvas) {
        at = fmin(fmax(at, span.start), span.start + span.length);
    }
    return (at - span.start) * ((double)span.original / span.length);
}

struct corners canvas_box_in_image(const struct tensor_input *input, const struct image *image,
                                   bool normalized, struct corners box)
{
    struct span across;
    struct span down;
    place(input, image, &across, &down);
    return (struct corners){
        in_image(across, normalized, box.left), in_image(down, normalized, box.top),
        in_image(across, normalized, box.right), in_image(down, normalized, box.bottom)};
}
