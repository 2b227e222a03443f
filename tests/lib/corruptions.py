"""The benchmark's corruptions, written plainly on NumPy, SciPy and Pillow, to check ours against.

Each takes an RGB array of bytes, a severity and a generator. They work on whole arrays at full
resolution, and share no shortcut with the C.
"""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

SEVERITIES = (1, 2, 3, 4, 5)
TABLE = {}


def corruption(*parameters):
    """Registers a function of (values in 0..1, generator, *parameters)."""

    def register(function):
        TABLE[function.__name__] = (function, parameters)
        return function

    return register


def corrupt(name, pixels, severity, rng):
    function, parameters = TABLE[name]
    return levels(function(pixels / 255, rng, *np.atleast_1d(parameters[severity - 1])))


def levels(values):
    return (np.clip(values, 0, 1) * 255 + 1e-9).astype(np.uint8)


def enlarge(values, zoom):
    sides = values.shape[:2]
    crop = [int(np.ceil(side / zoom)) for side in sides]
    top, left = ((side - kept) // 2 for side, kept in zip(sides, crop, strict=True))
    middle = values[top : top + crop[0], left : left + crop[1]]
    zoomed = ndimage.zoom(middle, (zoom, zoom, 1), order=1, mode="nearest")
    return zoomed[: sides[0], : sides[1]]


def streak(values, radius, sigma, degrees):
    steps = np.arange(2 * int(radius) + 1)
    weights = np.exp(-(steps**2) / (2 * sigma**2))
    rows, columns = (np.arange(side) for side in values.shape[:2])
    total = 0
    for step, weight in zip(steps, weights / weights.sum(), strict=True):
        y = (rows + round(step * np.sin(np.radians(degrees)))).clip(0, rows[-1])
        x = (columns + round(step * np.cos(np.radians(degrees)))).clip(0, columns[-1])
        total = total + weight * values[y][:, x]
    return total


@corruption(0.08, 0.12, 0.18, 0.26, 0.38)
def gaussian_noise(values, rng, sigma):
    return rng.normal(values, sigma)


@corruption(60, 25, 12, 5, 3)
def shot_noise(values, rng, photons):
    return rng.poisson(values * photons) / photons


@corruption(0.03, 0.06, 0.09, 0.17, 0.27)
def impulse_noise(values, rng, share):
    return np.where(rng.random(values.shape) < share, rng.integers(0, 2, values.shape), values)


@corruption((3, 0.1), (4, 0.5), (6, 0.5), (8, 0.5), (10, 0.5))
def defocus_blur(values, _, radius, sigma):
    axis = np.arange(-max(radius, 8), max(radius, 8) + 1)
    disc = np.hypot(*np.meshgrid(axis, axis)) <= radius
    reach = (2 if radius > 8 else 1) / sigma
    kernel = ndimage.gaussian_filter(disc / disc.sum(), sigma, mode="mirror", truncate=reach)
    return ndimage.correlate(values, kernel[..., None], mode="mirror")


@corruption((0.7, 1, 2), (0.9, 2, 1), (1, 2, 3), (1.1, 3, 2), (1.5, 4, 2))
def glass_blur(values, rng, sigma, distance, passes):
    def blur(picture):
        return ndimage.gaussian_filter(picture, (sigma, sigma, 0), mode="nearest")

    height, width, _ = values.shape
    distance = int(distance)
    ys, xs = np.mgrid[height - distance : distance : -1, width - distance : distance : -1]
    places = (ys * width + xs).ravel()
    origins = list(range(height * width))
    for _ in range(int(passes)):
        dy, dx = rng.integers(-distance, distance, (2, places.size))
        for place, other in zip(places.tolist(), (places + dy * width + dx).tolist(), strict=True):
            origins[place] = origins[other]
    return blur(levels(blur(values)).reshape(-1, 3)[origins].reshape(values.shape) / 255)


@corruption((10, 3), (15, 5), (15, 8), (15, 12), (20, 15))
def motion_blur(values, rng, radius, sigma):
    return streak(values, radius, sigma, rng.uniform(-45, 45))


@corruption((1.11, 0.01), (1.16, 0.01), (1.21, 0.02), (1.26, 0.02), (1.31, 0.03))
def zoom_blur(values, _, stop, step):
    return np.mean([values, *(enlarge(values, zoom) for zoom in np.arange(1, stop, step))], axis=0)


@corruption(
    (0.1, 3, 0.5, 10, 4, 0.8),
    (0.2, 2, 0.5, 12, 4, 0.7),
    (0.55, 4, 0.9, 12, 8, 0.7),
    (0.55, 4.5, 0.85, 12, 8, 0.65),
    (0.55, 2.5, 0.85, 12, 12, 0.55),
)
def snow(values, rng, mean, zoom, cut_off, radius, sigma, weight):
    field = enlarge(rng.normal(mean, 0.3, (*values.shape[:2], 1)), zoom)
    peaks = np.where(field < cut_off, 0, np.minimum(field, 1))
    flakes = np.round(streak(peaks, radius, sigma, rng.uniform(-135, -45)) * 255) / 255
    white = (values @ [0.299, 0.587, 0.114])[..., None] * 1.5 + 0.5
    return weight * values + (1 - weight) * np.maximum(values, white) + flakes + flakes[::-1, ::-1]


@corruption((1.5, 2), (2, 2), (2.5, 1.7), (2.5, 1.5), (3, 1.4))
def fog(values, rng, strength, decay):
    height, width, _ = values.shape
    grid, roughness = np.zeros((1, 1)), 100
    while len(grid) < max(height, width):
        jolts = rng.uniform(-(roughness**2), roughness**2, (3, *grid.shape))
        across, down = grid + np.roll(grid, -1, 1), grid + np.roll(grid, -1, 0)
        centres = (across + np.roll(across, -1, 0)) / 4 + jolts[0]
        finer = np.empty((2 * len(grid),) * 2)
        finer[::2, ::2], finer[1::2, 1::2] = grid, centres
        finer[::2, 1::2] = (across + centres + np.roll(centres, 1, 0)) / 4 + jolts[1]
        finer[1::2, ::2] = (down + centres + np.roll(centres, 1, 1)) / 4 + jolts[2]
        grid, roughness = finer, roughness / decay
    clouds = ((grid - grid.min()) / np.ptp(grid))[:height, :width, None]
    return (values + strength * clouds) * values.max() / (values.max() + strength)


@corruption(0.1, 0.2, 0.3, 0.4, 0.5)
def brightness(values, _, added):
    value = values.max(axis=2, keepdims=True)
    colour = np.divide(values, value, out=np.ones_like(values), where=value > 0)
    return colour * np.minimum(value + added, 1)


@corruption(0.4, 0.3, 0.2, 0.1, 0.05)
def contrast(values, _, factor):
    return factor * values + (1 - factor) * values.mean(axis=(0, 1))


@corruption(12.5, 16.25, 21.25, 25, 30)
def elastic_transform(values, rng, gain):
    height, width, _ = values.shape
    jitter = rng.uniform(-0.005 * height, 0.005 * height, (2, height, width))
    shifts = ndimage.gaussian_filter(jitter, (0, height / 100, width / 100), truncate=3)
    places = np.mgrid[:height, :width] + gain * shifts
    channels = np.moveaxis(values, 2, 0)
    return np.dstack(
        [ndimage.map_coordinates(c, places, order=1, mode="reflect") for c in channels]
    )


@corruption(0.6, 0.5, 0.4, 0.3, 0.25)
def pixelate(values, _, scale):
    image = Image.fromarray(levels(values))
    small = image.resize([int(side * scale) for side in image.size], Image.Resampling.BOX)
    return np.asarray(small.resize(image.size, Image.Resampling.NEAREST)) / 255


@corruption(25, 18, 15, 10, 7)
def jpeg_compression(values, _, quality):
    file = io.BytesIO()
    Image.fromarray(levels(values)).save(file, "JPEG", quality=int(quality))
    return np.asarray(Image.open(file)) / 255
