"""Makes a small labelled set from the photographs that scikit-image installs.

Each scene is NASA's public-domain portrait of Eileen Collins, at some size, exposure and place, on
one of three backgrounds: SpaceX's rocket (public domain), Rachel Michetti's coffee and Stefan van
der Walt's cat (both CC0). The face's box in the portrait is model-labelled.
"""

import json
import random
import sys
from pathlib import Path

from PIL import Image, ImageEnhance
from skimage import data

SIZE = (400, 300)
PORTRAIT = (140, 10, 310, 210)
FACE = (37, 56, 96, 96)  # x, y, width and height within the portrait


def write(folder: Path, count: int = 16) -> None:
    """Writes images/ and truth.json."""
    rng = random.Random(0)
    portrait = Image.fromarray(data.astronaut()).crop(PORTRAIT)
    backgrounds = [Image.fromarray(load()) for load in (data.rocket, data.coffee, data.chelsea)]
    (folder / "images").mkdir(parents=True, exist_ok=True)
    images, annotations = [], []
    for number in range(1, count + 1):
        scale = rng.uniform(0.55, 1.2)
        person = portrait.resize((round(portrait.width * scale), round(portrait.height * scale)))
        person = ImageEnhance.Brightness(person).enhance(rng.uniform(0.35, 1))
        left, top = rng.randrange(SIZE[0] - person.width), rng.randrange(SIZE[1] - person.height)
        scene = rng.choice(backgrounds).resize(SIZE)
        scene.paste(person, (left, top))
        name = f"scene-{number:02}.jpg"
        scene.save(folder / "images" / name, quality=92)
        x, y, width, height = (round(value * scale) for value in FACE)
        box = [left + x, top + y, width, height]
        images.append({"id": number, "file_name": name, "width": SIZE[0], "height": SIZE[1]})
        annotations.append({"id": number, "image_id": number, "category_id": 1, "bbox": box})
    categories = [{"id": 1, "name": "face"}]
    truth = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "truth.json").write_text(json.dumps(truth))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
