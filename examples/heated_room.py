"""Print 60 days of a simulated room's sensor log, to try `habitus predict` on.

python examples/heated_room.py > room.csv
habitus predict room.csv --horizons 5min,1h,6h --action heater
"""

import math
import random
from datetime import datetime, timedelta

STEP = timedelta(minutes=5)
WINDOW_OPENS = 12_000
"""On this row a window opens for an hour, which the report finds as the greatest surprise."""

noise = random.Random(0).gauss
chance = random.Random(1).random
room, radiator, weather, co2, heating = 19.0, 19.0, 0.0, 450.0, False

print("time,room,radiator,outside,co2,heater")
for row in range(60 * 288):
    time = datetime(2025, 1, 6) + row * STEP
    hour = time.hour + time.minute / 60
    outside = 5 + weather - 4 * math.cos((hour - 3) / 24 * math.tau)
    # A sloppy thermostat, so that the log shows both actions at most temperatures.
    if chance() < 0.1:
        heating = chance() < (0.8 if room < 20 else 0.2)
    readings = room + noise(0, 0.05), radiator + noise(0, 0.3), outside + noise(0, 0.2)
    cells = [f"{reading:.2f}" for reading in readings] + [f"{co2 + noise(0, 8):.0f}"]
    print(time, *cells, "on" if heating else "off", sep=",")

    people = 3 * (time.weekday() < 5 and 9 <= hour < 17)
    draught = 0.15 if 0 <= row - WINDOW_OPENS < 12 else 0.0
    radiator += 0.15 * ((60 if heating else room) - radiator)
    room += 0.012 * (radiator - room) + (0.016 + draught) * (outside - room) + 0.02 * people
    co2 += 12 * people + (0.05 + draught) * (420 - co2)
    weather += noise(0, 0.1) - 0.002 * weather
