"""Prints a run folder's scalars as TensorBoard's own reader sees them: {tag: [[step, value], ...]}."""

import json
import sys

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def main(folder: str) -> None:
    events = EventAccumulator(folder).Reload()
    scalars = {tag: [[event.step, event.value] for event in events.Scalars(tag)] for tag in events.Tags()["scalars"]}
    print(json.dumps(scalars))


if __name__ == "__main__":
    main(sys.argv[1])
