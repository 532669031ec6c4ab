"""The life of tracks: predict, match, correct, confirm, forget."""

import math
from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from edgetrack.tracking import DEFAULT_MEMORY, LOOKBACK, motion, network
from edgetrack.tracking import layout as at
from edgetrack.tracking.association import Matcher
from edgetrack.tracking.boxes import to_boxes, within
from edgetrack.tracking.detections import Detections, Intake, as_boxes, usable
from edgetrack.tracking.memory import Memory
from edgetrack.tracking.recall import RECALL_SECONDS, recall
from edgetrack.tracking.roster import Roster
from edgetrack.tracking.tracks import Tracks
from edgetrack.tracking.votes import Votes

BIRTH_WEAKNESS = 0.9  # a weaker detection, under a fifth of the best score, can continue a track but not start one
CONFIDENT_WEAKNESS, CLEAR = 0.45, 0.15  # a detection this strong, and this clear of other tracks, shows at once
CONFIRM_BELIEF, SHOW_BELIEF, COAST_BELIEF = 0.2, -0.3, 0.1
MEMORY_BELIEF = 0.0
COAST_SECONDS = 0.5
LOST_SECONDS, LOST_UPDATES = 3.0, 4  # a confirmed track waits for the longer of these
TENTATIVE_SECONDS = 0.07
HABIT_SECONDS = 1.5


class Tracker:
    """Follows objects from frame to frame, online, behind any detector.

    `fps` is how many updates make a second, where `update` is given no time. `memory` is how many of its latest
    features each track averages: 1 is the last frame alone, and 0 ignores appearance.
    """

    def __init__(self, fps: float = 30, memory: int = DEFAULT_MEMORY) -> None:
        if not 0 < fps < math.inf:
            raise ValueError(f"fps must be a positive number, not {fps}")
        if memory < 0 or memory % 1:
            raise ValueError(f"memory must be a whole number, 0 or more, not {memory}")
        self._period = 1 / float(fps)
        self._time: float | None = None
        self._memory_length = int(memory)
        self._patience = max(LOST_SECONDS, LOST_UPDATES * self._period)
        self._networks = network.load()
        self._intake, self._roster = Intake(), Roster()
        self._matcher = Matcher(self._networks.pairs, self._patience + 2 * self._period)
        self._guide: tuple[np.ndarray, np.ndarray] | None = None
        self._last_id = 0
        # For `earlier`: each update's names, matches and detections, and the tracks that the last gave new IDs.
        self._history: deque[tuple[np.ndarray, np.ndarray, Detections]] = deque(maxlen=LOOKBACK + 1)
        self._newcomers = np.zeros(0, np.intp)

    def update(
        self,
        boxes: ArrayLike,
        scores: ArrayLike,
        classes: ArrayLike | None = None,
        features: ArrayLike | None = None,
        time: float | None = None,
        camera_motion: ArrayLike | None = None,
    ) -> Tracks:
        """Take one frame's detections, and return its confirmed tracks. The inputs are never changed.

        `boxes` [n, 4] are corners, and `scores` [n] are on any scale. `classes` [n] are integers, and `features`
        [n, d] describe appearance. `time` is in seconds. `camera_motion` is the 2x3 affine from the last update's
        picture to this one. A bad row is left out and logged; a wrong shape raises ValueError.
        """
        found = self._intake.detections(boxes, scores, classes, features if self._memory_length else None)
        camera = None if camera_motion is None else self._intake.camera_motion(camera_motion)
        step, roster = self._tick(time), self._roster
        if found.classes is not None and not roster.votes:
            roster.votes = Votes(len(roster.ids))
        if found.looks and not roster.memory:
            roster.memory = Memory(self._memory_length, found.looks.features.shape[1], len(roster.ids))
        self._forget(step)
        self._predict(step, camera)
        matches, taken = self._matcher.associate(roster, found, step, self._apply_guide())
        matches = self._start(found, matches, taken)
        hit = matches >= 0
        self._correct(found, matches, hit, step)
        self._history.append((roster.ids, matches, found))
        fresh = self._confirm(found, matches, hit)
        self._remember(found, matches, hit)
        return self._report(found, matches, hit, fresh)

    def earlier(self) -> list[tuple[int, Tracks]]:
        """The sightings, from before they had an ID, of the tracks that the latest update confirmed.

        Each entry is (updates ago, tracks), oldest first, and at most LOOKBACK ago. Boxes are the detector's own.
        """
        if not len(self._newcomers):
            return []
        *past, (names, _, _) = self._history
        sightings = []
        for ago, (old_names, matches, found) in zip(range(len(past), 0, -1), past, strict=True):
            which, places = ((names[self._newcomers, None] == old_names) & (matches >= 0)).nonzero()
            if len(which):
                tracks, seen = self._newcomers[which], found.table[:, matches[places]]
                boxes, rows = to_boxes(seen[at.FOUND_POSE]), found.rows[matches[places]]
                sightings.append(
                    (ago, Tracks(self._roster.ids[tracks], boxes, seen[at.FOUND_SCORE], self._classes(tracks), rows))
                )
        return sightings

    def guide(self, ids: ArrayLike, boxes: ArrayLike) -> None:
        """Say where optical flow expects these tracks in the next update's picture. It holds for that update only."""
        ids, corners = np.array(ids, np.int64), as_boxes(boxes).T
        if ids.shape != corners.shape[1:]:
            raise ValueError(f"ids must have shape ({corners.shape[1]},), one for each box, not {ids.shape}")
        good = usable(corners) & (ids > 0)
        self._guide = (ids[good], (corners[:2, good] + corners[2:, good]) / 2) if good.any() else None

    def _tick(self, time: float | None) -> float:
        """Seconds since the last update. A clock that stands still or runs back counts as one ordinary frame."""
        if time is not None and not math.isfinite(time):
            raise ValueError(f"time must be a finite number of seconds, not {time}")
        last = self._time
        if time is None:
            self._time = None if last is None else last + self._period
            return self._period
        self._time = float(time)
        return min(self._time - last, 1e6) if last is not None and time > last else self._period

    def _forget(self, step: float) -> None:
        roster = self._roster
        gap, confirmed = roster.table[at.GAP], roster.table[at.CONFIRMED]
        patience = confirmed * self._patience
        if roster.memory:
            roster.table[at.VELOCITY, gap > patience + TENTATIVE_SECONDS] = 0
            patience = np.maximum(patience, confirmed * roster.memory.knows() * RECALL_SECONDS)
        silence = max(step - self._patience, 0)  # a long pause in the updates counts as time lost
        alive = (gap - patience <= TENTATIVE_SECONDS - silence).nonzero()[0]
        if len(alive) < len(gap):
            roster.keep(alive)

    def _predict(self, step: float, camera: np.ndarray | None) -> None:
        table = self._roster.table
        motion.predict(table, step, camera)
        table[at.PERIOD] = motion.squeeze(step)
        table[at.HINT] = table[at.GUIDED] = table[at.BORN] = 0

    def _apply_guide(self) -> bool:
        if self._guide is None:
            return False
        (ids, centres), self._guide = self._guide, None
        table = self._roster.table
        tracks, given = within(ids, self._roster.ids, self._roster.ids + 1)
        table[at.HINT, tracks] = centres[:, given] - table[at.CENTRE, tracks]
        table[at.GUIDED, tracks] = 1
        return bool(len(tracks))

    def _start(self, found: Detections, matches: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """Add a tentative track for each detection that is left over."""
        spare = found.table[at.FOUND_WEAKNESS, :-1] < BIRTH_WEAKNESS
        spare[taken] = False
        born = spare.nonzero()[0]
        if not len(born):
            return matches
        self._roster.add(found.table.take(born, 1))
        return np.concatenate([matches, born])

    def _correct(self, found: Detections, matches: np.ndarray, hit: np.ndarray, step: float) -> None:
        roster, table = self._roster, self._roster.table
        table[at.SIGHTING] = found.table.take(matches, 1)
        table[at.PERIOD] = motion.squeeze(step)  # the newborn too
        np.copyto(table[at.LAST_WEAKNESS : at.LAST_SCORE + 1], table[at.SEEN_WEAKNESS : at.SEEN_SCORE + 1], where=hit)
        self._filter(table)
        table[at.GAP][hit] = 0
        habit = table[at.HABIT]
        habit += (table[at.SEEN.start + 2 : at.SEEN_WEAKNESS + 1] - habit) * (
            table[at.HIT] * (step / (step + HABIT_SECONDS))
        )
        if roster.votes and found.classes is not None:
            roster.votes.cast(hit.nonzero()[0], found.classes[matches[hit]], 1 - table[at.SEEN_WEAKNESS][hit] ** 2)

    def _filter(self, table: np.ndarray) -> None:
        table[at.FILTERED] = motion.correct(self._networks.motion, table)

    def _confirm(self, found: Detections, matches: np.ndarray, hit: np.ndarray) -> np.ndarray:
        """Give IDs to the tentative tracks that have earned one, and return those tracks."""
        roster, table = self._roster, self._roster.table
        fresh = self._newcomers = (table[at.HIT] > table[at.CONFIRMED]).nonzero()[0]
        if len(fresh):
            fresh = self._newcomers = np.array(
                [track for track in fresh.tolist() if _has_earned_id(table, track)], np.intp
            )
        if len(fresh):
            table[at.CONFIRMED, fresh] = 1
            self._newcomers = new = recall(roster, found, fresh, matches[fresh])
            roster.rename(new, np.arange(self._last_id + 1, self._last_id + 1 + len(new)))
            self._last_id += len(new)
        return fresh

    def _remember(self, found: Detections, matches: np.ndarray, hit: np.ndarray) -> None:
        roster = self._roster
        if roster.memory and found.looks:
            tracks = (hit & (roster.table[at.BELIEF] > MEMORY_BELIEF) & (roster.ids > 0)).nonzero()[0]
            roster.memory.remember(tracks, found.looks, matches[tracks])

    def _report(self, found: Detections, matches: np.ndarray, hit: np.ndarray, fresh: np.ndarray) -> Tracks:
        table, ids = self._roster.table, self._roster.ids
        bar = table[at.HIT] * (SHOW_BELIEF - COAST_BELIEF) + COAST_BELIEF
        visible = (table[at.BELIEF] > bar) & (table[at.GAP] <= COAST_SECONDS) & (ids > 0)
        if len(fresh):
            visible[fresh] = True
        shown = visible.nonzero()[0]
        shown = shown[ids[shown].argsort()]
        boxes = to_boxes(table[at.SHOWN].take(shown, 1))
        return Tracks(ids[shown], boxes, table[at.LAST_SCORE][shown], self._classes(shown), found.rows[matches[shown]])

    def _classes(self, tracks: np.ndarray) -> np.ndarray:
        return self._roster.votes.best(tracks) if self._roster.votes else np.zeros(len(tracks), np.int64)


def _has_earned_id(table: np.ndarray, track: int) -> bool:
    if table.item(at.BELIEF, track) > CONFIRM_BELIEF:
        return True
    contest = table.item(at.SEEN_TAKEN, track) + table.item(at.SEEN_WANTED, track)
    return table.item(at.SEEN_WEAKNESS, track) < CONFIDENT_WEAKNESS and contest < CLEAR
