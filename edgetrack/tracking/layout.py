"""The rows of the tracker's two float32 tables: one has a column for each track, the other for each detection.

On arrays this small NumPy's cost is by the call, so rows that are used together lie together and move in one call.
"""

HIDDEN_SIZE = 16
_next = 0


def _rows(count: int) -> slice:
    global _next
    _next += count
    return slice(_next - count, _next)


def _row() -> int:
    return _rows(1).start


# A pose is centre x, centre y, log width, log height. These rows are what the motion filter works out.
SWAY = _rows(4)  # the part of the pose's velocity that soon fades: a stride, a turn, a jolt of the camera
COURSE = _rows(4)  # the part that lasts
SHOWN = _rows(4)  # the pose to report
POSE = _rows(4)  # the pose to predict from
NOISE = _rows(8)  # how far off the next detection will be: four rows at once, four for each second; log scale
BELIEF = _row()  # from -1 to 1: that SHOWN lies on a real object which no other track has
HIDDEN = _rows(HIDDEN_SIZE)
# What both networks are told about the track.
ONE = _row()  # stands in for their biases
STALENESS = _row()  # GAP, squeezed below 1
GUIDED = _row()
CONFIRMED = _row()
PERIOD = _row()  # seconds since the last update, squeezed below 1
LAST_WEAKNESS = _row()
# The rest of what it is matched by.
LAST_SCORE = _row()
HABIT = _rows(3)  # slow means of log width, log height and weakness
UNIT = _rows(4)  # what each row of a pose is measured in: width, height, 1, 1. So no pixel scale matters
SPREAD = _rows(4)  # the expected error of the prediction, in units
HINT = _rows(2)  # pixels from the predicted centre to where optical flow, or the other tracks' motion, puts it
MOVE = _rows(2)  # pixels that the centre was predicted to move
# What this update found out. It begins with the matched detection's column, or with the blank one.
SEEN = _rows(4)
SEEN_WEAKNESS = _row()
SEEN_SCORE = _row()
HIT = _row()
SEEN_TAKEN = _row()
SEEN_WANTED = _row()
CROWDING = _row()  # how close the track is to detections that are not its own
BORN = _row()
GAP = _row()  # seconds since the last sighting
AGE = _row()  # seconds since the first
TRACK_ROWS = _next

VELOCITY = slice(SWAY.start, COURSE.stop)
CENTRE, LOG_SIZE = slice(POSE.start, POSE.start + 2), slice(POSE.start + 2, POSE.stop)
FILTERED = slice(0, HIDDEN.stop)
PROFILE = slice(NOISE.start, LAST_WEAKNESS + 1)
SIGHTING = slice(SEEN.start, SEEN_WANTED + 1)
CLOCKS = slice(GAP, AGE + 1)
CUES = slice(HIT, BORN + 1)

# The detections' table. It has one more column, not REAL, which index -1 gives to a track that has no detection.
FOUND_POSE = slice(0, 4)
FOUND_WEAKNESS = 4  # 0 for the detector's best score, 1 for a score of 0; stretched where scores bunch, at the top
FOUND_SCORE = 5
FOUND_REAL = 6
FOUND_TAKEN = 7  # how close it is to tracks that took another detection
FOUND_WANTED = 8  # how nearly the tracks that did not get it came to getting it
FOUND_ROWS = 9
