"""Seeded crowds and a tracker's view of them, as MOTChallenge files.

The tracker jitters, loses people for a while, renames them, swaps neighbours, invents ghosts and
follows some distractors. TrackEval's values in tracking.py were taken on these very draws, so their
order must not change.
"""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

# The largest left and top at which a person fits in a 1920 x 1080 image.
RIGHT, BOTTOM = 1860, 920
PEDESTRIAN, OCCLUDER = 1, 11


class Person:
    def __init__(self, rng: random.Random, ident: int, track: int, kind: int) -> None:
        self.ident, self.track, self.kind = ident, track, kind
        self.x, self.y = rng.uniform(0, RIGHT), rng.uniform(0, BOTTOM)
        self.size, self.aspect = rng.uniform(0.85, 1.15), rng.uniform(0.36, 0.48)
        self.vx, self.vy = rng.uniform(-2, 2), rng.uniform(-1, 1)
        self.frames_left = rng.randint(60, 1000) if kind == PEDESTRIAN else 1 << 60
        self.chance_of_loss = 0.002 + 0.06 * rng.random() ** 4
        self.frames_hidden = 0
        self.box_error = [0.0] * 4

    def walk(self, rng: random.Random) -> None:
        self.vx = 0.999 * self.vx + 0.08 * (rng.random() - 0.5)
        self.vy = 0.999 * self.vy + 0.05 * (rng.random() - 0.5)
        if not 0 <= self.x + self.vx <= RIGHT:
            self.vx = -self.vx
        if not 0 <= self.y + self.vy <= BOTTOM:
            self.vy = -self.vy
        self.x += self.vx
        self.y += self.vy


@dataclass
class Ghost:
    track: int
    until: int
    x: float
    y: float
    width: float


class Scene:
    """`truth` and `tracker` are the files' lines, the truth's by id as in the official files."""

    def __init__(self, seed: int, frames: int, crowd: int) -> None:
        self.rng = rng = random.Random(seed)
        self.idents, self.tracks = count(1), count(1)
        self.lines_by_person: dict[int, list[str]] = {}
        self.tracker: list[str] = []
        self.ghosts: list[Ghost] = []
        self.people = [self.spawn(PEDESTRIAN) for _ in range(crowd)]
        self.people += [self.spawn(rng.choice((6, 7, 7, 11))) for _ in range(max(2, crowd // 20))]
        for frame in range(1, frames + 1):
            if rng.random() < crowd / 2500:
                self.swap_neighbours()
            if rng.random() < crowd / 900:
                until = frame + rng.randint(3, 50)
                place = rng.random() * RIGHT, rng.random() * BOTTOM
                self.ghosts.append(Ghost(next(self.tracks), until, *place, 35 + 30 * rng.random()))
            self.film_people(frame)
            self.film_ghosts(frame)
        self.truth = [line for lines in self.lines_by_person.values() for line in lines]

    def spawn(self, kind: int) -> Person:
        person = Person(self.rng, next(self.idents), next(self.tracks), kind)
        self.lines_by_person[person.ident] = []
        return person

    def swap_neighbours(self) -> None:
        a = self.rng.choice(self.people)
        others = (other for other in self.people if other is not a)
        b = min(others, key=lambda other: abs(other.x - a.x) + abs(other.y - a.y))
        a.track, b.track = b.track, a.track

    def film_people(self, frame: int) -> None:
        for place, person in enumerate(self.people):
            person.frames_left -= 1
            if person.frames_left < 0:
                person = self.people[place] = self.spawn(PEDESTRIAN)
            if person.kind == PEDESTRIAN:
                person.walk(self.rng)
            height = person.size * (90 + 0.08 * person.y)
            width = height * person.aspect
            visibility = 0.2 if person.frames_hidden else 0.5 + self.rng.random() / 2
            self.lines_by_person[person.ident].append(
                f"{frame},{person.ident},{int(person.x)},{int(person.y)},{int(width)},"
                f"{int(height)},{person.kind == PEDESTRIAN:d},{person.kind},{visibility:.3f}\n"
            )
            self.track(frame, person, width, height)

    def track(self, frame: int, person: Person, width: float, height: float) -> None:
        draw = self.rng.random
        if person.frames_hidden:
            person.frames_hidden -= 1
            if not person.frames_hidden and draw() < 0.2:
                person.track = next(self.tracks)
        elif draw() < person.chance_of_loss:
            person.frames_hidden = self.rng.randint(1, 30)
        elif person.kind != OCCLUDER:
            e = person.box_error = [0.9 * part + 0.09 * (draw() - 0.5) for part in person.box_error]
            x, y = person.x + e[0] * width, person.y + 0.7 * e[1] * height
            box = x, y, width * (1 + e[2]), height * (1 + e[3])
            self.tracker.append(tracker_line(frame, person.track, box, 0.5 + draw() / 2))

    def film_ghosts(self, frame: int) -> None:
        draw = self.rng.random
        self.ghosts = [ghost for ghost in self.ghosts if ghost.until > frame]
        for g in self.ghosts:
            box = g.x + 3 * draw(), g.y + 3 * draw(), g.width + draw(), 2.4 * g.width + draw()
            self.tracker.append(tracker_line(frame, g.track, box, 0.3 + draw() / 3))


def tracker_line(frame: int, track: int, box: tuple[float, ...], score: float) -> str:
    x, y, width, height = box
    return f"{frame},{track},{x:.2f},{y:.2f},{width:.2f},{height:.2f},{score:.2f},-1,-1,-1\n"


def write_sequence(folder: Path, name: str, truth: Iterable[str], tracker: Iterable[str]) -> None:
    for path, lines in ((f"gt/{name}/gt/gt.txt", truth), (f"tracker/{name}.txt", tracker)):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with (folder / path).open("w") as file:
            file.writelines(lines)
