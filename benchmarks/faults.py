"""Break a deployed site in six ways while a simulated crowd answers, and count what was lost.

    python benchmarks/faults.py [--json]

It starts its own PostgreSQL (with fsync on), Redis, stand-in for S3, web server, two workers and
scheduler, and needs `postgres` and `redis-server` installed. It exits with 1 if anything fails.
"""

import argparse
import hashlib
import json
import sys
import time
from collections import Counter

import numpy as np
from django.db import connection

from load.cluster import WORKERS, databases, wait_for
from load.common import cpu_seconds
from load.crowd import PACE, Crowd
from load.trial import Trial, Visitor
from scalewright_site.celery import QUEUES, app

TARGET_P99_MS = 200
THREADS = 2 * len(WORKERS)
DOWN = 2  # seconds for which a killed process stays dead


def kill_web(trial, cluster, crowd):
    trial.under_way(trial.build())
    wait_for(lambda: crowd.in_flight, every=0.001)
    retries, was_alive = crowd.retries, cluster.kill("web")
    yield
    time.sleep(DOWN)
    cluster.start("web")
    cluster.require(lambda: cluster.fetch("/healthz"))
    yield {"struck": was_alive and crowd.retries > retries}


def kill_worker(trial, cluster, crowd):
    trial.under_way(build := trial.build())
    [worker] = cluster.started(build.job_id)
    struck = cluster.kill(worker) and trial.count("running", among=[build]) == 1
    yield
    time.sleep(DOWN)
    cluster.start(worker)
    yield {"struck": struck}


def empty_redis(trial, cluster, crowd):
    """One build is running. Another is asked for while Redis is down, so it has no message."""
    trial.under_way(running := trial.build())
    struck = cluster.kill("redis") and trial.count("running", among=[running]) == 1
    yield
    unsent = trial.build()
    time.sleep(DOWN)
    struck &= trial.count("queued", among=[unsent]) == 1
    cluster.start("redis")
    yield {"struck": struck, "everyone_reconnected": bool(wait_for(cluster.is_listening))}


def crash_postgres(trial, cluster, crowd):
    trial.under_way(build := trial.build())
    retries = crowd.retries
    struck = trial.count("running", among=[build]) == 1 and cluster.kill("postgres")
    yield
    connection.close()
    time.sleep(DOWN)
    cluster.start("postgres")
    cluster.require(cluster.has_database)
    yield {"struck": struck and crowd.retries > retries}


def deliver_twice(trial, cluster, crowd):
    """A build's message comes again at once, mid-build and afterwards, and so do its subsets'."""
    build, redis = trial.build(), cluster.redis
    yield
    app.send_task("scales.tasks.run_build", [build.job_id])
    parts = trial.under_way(build)
    for _ in ("mid-build", "afterwards"):
        app.send_task("scales.tasks.run_build", [build.job_id])
        for job in parts:
            app.send_task("scales.tasks.run_part", [job])
        trial.finish([build])
    were_taken = wait_for(lambda: not redis.exists(QUEUES["worker"], "unacked"))
    yield {
        "struck": bool(parts and were_taken),
        "duplicates": sum(len(cluster.started(job)) - 1 for job in [build.job_id, *parts]),
    }


def fail_s3(trial, cluster, crowd):
    """The first file fails, then the second once the first is stored, in two ways."""
    trial.finish([build := trial.build()])
    bucket, visitor, struck = cluster.bucket, Visitor(cluster), []
    with visitor:
        trial.publish(trial.builds[0])
        before = visitor.look()
        yield
        for bucket.failing in ((".scale.json", 503), (".jsonl", 500), (".jsonl", "hang up")):
            failures = bucket.failures
            trial.publish(build, expect=400)
            struck.append(bucket.failures > failures)
            visitor.half_published += visitor.look() != before
        bucket.failing = None
        published = trial.publish(build)
        trial.publish(build)  # as someone would who was unsure that it had worked
        file = cluster.fetch(f"/api/scales/{published['id']}/file")
    yield {
        "struck": all(struck),
        "duplicates": len(visitor.look()) - len(before) - 1,
        "half_published": visitor.half_published,
        "looks": visitor.looks,
        "published_afterwards": hashlib.sha256(file.encode()).hexdigest() == published["sha256"],
    }


FAULTS = (kill_web, kill_worker, empty_redis, crash_postgres, deliver_twice, fail_s3)


def suffer(fault, trial, cluster, crowd):
    """A fault yields as it strikes, and again, with its findings, when it has been put right."""
    cluster.require(cluster.is_listening)
    earlier, retries = len(trial.builds), crowd.retries
    next(steps := fault(trial, cluster, crowd))
    start, found = time.monotonic(), next(steps)
    mended = time.monotonic()
    caught_up = wait_for(lambda: crowd.has_caught_up(mended))
    waits = crowd.waits(start, time.monotonic())
    return found | {
        "same_result": trial.finish(trial.builds[earlier:]),
        "annotators_caught_up": bool(caught_up),
        "answers_sent_again": crowd.retries - retries,
        "longest_wait_seconds": round(max(waits, default=0), 1),
        "seconds_until_recovered": round(time.monotonic() - start, 1),
    }


def timed(activity, trial, cluster, crowd):
    """The waits for the answers that fall due during an activity."""
    web, retries = cluster.processes["web"], crowd.retries
    start, cpu = time.monotonic(), cpu_seconds(web)
    found = activity(trial, cluster)
    end, cpu = time.monotonic(), cpu_seconds(web) - cpu
    wait_for(lambda: crowd.has_caught_up(end))
    waits = 1000 * np.array(crowd.waits(start, end))
    p50, p99, longest = np.percentile(waits, [50, 99, 100]).round(1).tolist()
    return found | {
        "seconds": round(end - start, 1),
        "connections": crowd.connected,
        "answers": len(waits),
        "answers_sent_again": crowd.retries - retries,
        "web_cpu_ms_per_answer": round(1000 * cpu / len(waits), 2),
        "p50_ms": p50,
        "p99_ms": p99,
        "longest_ms": longest,
        "meets_target": p99 < TARGET_P99_MS,
    }


def answers_alone(trial, cluster):
    time.sleep(4 * PACE)
    return {}


def one_build(trial, cluster):
    """Nothing disturbs this one, so its result is what every other must give."""
    parts = trial.under_way(build := trial.build())
    finished, workers = trial.finish([build]), [cluster.started(job) for job in parts]
    return {
        "finished": finished,
        "subsets_run_by": sorted(name for names in workers for name in names),
        "subsets_spread": len({name for names in workers for name in names}) > 1,
    }


def workers_full(trial, cluster):
    """A payment falls due while builds hold every thread, which the faults must have freed."""
    builds = [trial.build() for _ in range(THREADS + 1)]
    wait_for(lambda: trial.count("running") == THREADS or not trial.count("queued"))
    trial.make_payment_due()
    start, paid = time.monotonic(), wait_for(trial.assignment.entries.exists)
    return {
        "paid_meanwhile": bool(paid) and trial.count("running") == THREADS,
        "seconds_until_paid": round(time.monotonic() - start, 1),
        "same_result": trial.finish(builds),
    }


def run(cluster, annotators):
    trial = Trial(cluster)
    from annotations.models import Job

    cluster.start("web", "scheduler", *WORKERS)
    trial.simulate()
    trial.submit_work()
    crowd, load, faults = Crowd(cluster.port, trial.admit(annotators)), {}, {}
    cluster.require(lambda: cluster.fetch("/healthz/all") and cluster.is_listening())
    with crowd:
        cluster.require(lambda: crowd.seated == annotators)
        for step in (answers_alone, one_build, *FAULTS, workers_full):
            print(f"{step.__name__.replace('_', ' ')}…", file=sys.stderr)
            results, measure = (faults, suffer) if step in FAULTS else (load, timed)
            results[step.__name__] = measure(step, trial, cluster, crowd)

    acknowledged = Counter(each.answer for each in crowd.acknowledged)
    stored = Counter(trial.stored())
    # An answer that was taken twice would be stored against the next item, unacknowledged.
    repeats = (stored - acknowledged).total() + max(trial.assignment.entries.count() - 1, 0)
    return {
        "lost": (acknowledged - stored).total(),
        "duplicates": repeats + sum(found.get("duplicates", 0) for found in faults.values()),
        "stuck_jobs": Job.objects.exclude(state=Job.State.DONE).count(),
        "half_published": faults["fail_s3"]["half_published"],
        "never_acknowledged": len(crowd.waiting),
        "annotators": annotators,
        "acknowledged": acknowledged.total(),
        "builds": len(trial.builds),
        "load": load,
        "faults": faults,
    }


def failures(result):
    counts = ("lost", "duplicates", "stuck_jobs", "half_published", "never_acknowledged")
    steps = result["load"] | result["faults"]
    return [name for name in counts if result[name]] + [
        f"{step}: {name}" for step in steps for name, value in steps[step].items() if value is False
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--annotators", type=int, default=1000)
    options = parser.parse_args()
    with databases() as cluster:
        result = run(cluster, options.annotators)
    result["failures"] = failures(result)
    if options.json:
        print(json.dumps(result, indent=2))
    else:
        steps = result.pop("load") | result.pop("faults")
        for title, found in (steps | {"in all": result}).items():
            print(title, *(f"  {name:36}{value}" for name, value in found.items()), sep="\n")
    sys.exit(bool(result["failures"]))


if __name__ == "__main__":
    main()
