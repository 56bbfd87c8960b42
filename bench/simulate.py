#!/usr/bin/env python3
"""Simulates the benchmark's scenes on more cores than the machine has, from measured task times and dependencies.

Each scene is run with RHW_TRACE, once for each number of cores (src/render/scheduling/trace.h). The trace is then
replayed by the thread pool's rules. Memory bandwidth and the traffic between cores' caches are not modelled."""
import argparse
import heapq
import os
import statistics
import subprocess

POOL_JOBS = 64
# In nanoseconds: for how long an idle thread spins, and how long one that spins or sleeps takes to start on new work.
SPINNING, START_IF_SPINNING, START_IF_ASLEEP = 40_000, 500, 30_000


class Job:
    def __init__(self, after, behind):
        self.after, self.behind = after, behind
        self.runs, self.taken, self.finished = [], 0, 0

    def is_taken(self):
        return self.taken == len(self.runs)

    def is_done(self):
        return self.finished == len(self.runs)

    def may_start(self):
        return all(job.is_done() for job in self.after) and all(job.is_taken() for job in self.behind)


def read_frames(trace):
    """Returns each frame's steps. A step is the time that the program takes, and a job to submit or jobs to wait for."""
    jobs, frames = [], [[]]

    def members(mask):
        bits = int(mask, 16)
        return [job for age, job in enumerate(reversed(jobs[-POOL_JOBS:])) if bits >> (POOL_JOBS - 1 - age) & 1]

    for words in map(str.split, trace.splitlines()):
        if words[:2] == ["trace", "frame"]:
            frames.append([])
        elif words[:2] == ["trace", "run"]:
            jobs[int(words[3]) - 1].runs.append(int(words[2]))
        elif words[:2] == ["trace", "wait"]:
            frames[-1].append((int(words[2]), members(words[3])))
        elif words[:2] == ["trace", "submit"]:
            jobs.append(Job(members(words[4]), members(words[5])))
            frames[-1].append((int(words[2]), jobs[-1]))
    return frames[2:]  # The first two hold the scene's set-up and its first frame.


def replay(steps, cores):
    """Returns how long one frame takes. Worker 0 runs the program, and takes runs only while the program waits."""
    own = {id(step) for _, step in steps if isinstance(step, Job)}
    for _, step in steps:
        if isinstance(step, Job):
            step.taken = step.finished = 0
        for job in step.after + step.behind if isinstance(step, Job) else step:
            if id(job) not in own:
                job.taken = job.finished = len(job.runs)

    remaining = iter(steps)
    open_jobs, awaited, events = [], [], []
    idle_since = dict.fromkeys(range(cores), -SPINNING)
    idle_since[0] = now = 0
    while True:
        if 0 in idle_since and all(job.is_done() for job in awaited):
            step = next(remaining, None)
            if not step:
                return now
            del idle_since[0]
            heapq.heappush(events, (now + step[0], 0, "step", step[1]))

        for job in open_jobs:
            while idle_since and not job.is_taken() and job.may_start():
                worker = max(idle_since, key=idle_since.get)
                idle = now - idle_since.pop(worker)
                delay = 0 if not idle else START_IF_SPINNING if idle < SPINNING else START_IF_ASLEEP
                if delay == START_IF_ASLEEP:
                    heapq.heappush(events, (now + delay, worker, "wake", None))
                else:
                    heapq.heappush(events, (now + delay + job.runs[job.taken], worker, "run", job))
                    job.taken += 1
        open_jobs = [job for job in open_jobs if not job.is_taken()]

        now, worker, kind, subject = heapq.heappop(events)
        idle_since[worker] = now
        if kind == "run":
            subject.finished += 1
        elif isinstance(subject, Job):
            open_jobs.append(subject)
        elif kind == "step":
            awaited = subject


def run_bench(options, scene, seconds, **settings):
    command = [options.bench, scene, *options.size.split("x"), str(seconds)]
    environment = {**os.environ, **{name: str(value) for name, value in settings.items()}}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def trace_frames(options, scene, cores):
    return read_frames(run_bench(options, scene, options.seconds / 4, RHW_TRACE=1, RHW_THREADS=cores).stderr)[:10]


def simulate(frames, cores):
    return statistics.median(replay(steps, cores) for steps in frames)


def speed_up(frames, cores, alone):
    """Sharing work out adds to it, which counts against the speed-up. If it seems to save work, that is noise."""
    return min(alone, simulate(frames, 1)) / simulate(frames, cores)


def measure(options, scene, cores):
    return float(run_bench(options, scene, options.seconds, RHW_THREADS=cores).stdout.split()[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", help="all of them, if none is given")
    parser.add_argument("--bench", default="build/bench/bench", help="the native benchmark program")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--seconds", type=float, default=0.4, help="for how long to measure each figure")
    options = parser.parse_args()
    listing = subprocess.run([options.bench], capture_output=True, text=True, check=True).stdout

    print("| Scene | Recording | 2 cores, measured | 2, simulated | 16, simulated | 64, simulated |\n|---|---|---|---|---|---|")
    rows = []
    for scene in options.scenes or [line.split()[0] for line in listing.splitlines()]:
        frames = trace_frames(options, scene, 1)
        recording = statistics.median(sum(time for time, _ in steps) for steps in frames)
        alone = simulate(frames, 1)
        row = [measure(options, scene, 1) / measure(options, scene, 2)]
        row += [speed_up(trace_frames(options, scene, cores), cores, alone) for cores in (2, 16, 64)]
        rows.append(row)
        print(f"| `{scene}` | {recording / alone:.0%} | {row[0]:.2f} | {row[1]:.2f} | {row[2]:.1f} | {row[3]:.1f} |", flush=True)

    means = [statistics.geometric_mean(column) for column in zip(*rows)]
    print(f"| Geometric mean | | {means[0]:.2f} | {means[1]:.2f} | {means[2]:.1f} | {means[3]:.1f} |")
    close = sum(abs(row[1] / row[0] - 1) <= 0.1 for row in rows)
    print(f"\nThe simulation is within 10% of the measured two-core figure in {close} of {len(rows)} scenes.")


if __name__ == "__main__":
    main()
