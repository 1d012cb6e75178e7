"""Reading and predicting a large CSV file on one thread, beside Polars. Times are CPU seconds, the best of several."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# Each script runs in a new process. Those that read print their own time, without that of the imports.
WRITE = """
import sys, numpy, polars, termwise
values = numpy.random.default_rng(0).uniform(1, 500, (10, int(sys.argv[1]))).round(4)
table = polars.DataFrame({f"c{j}": column for j, column in enumerate(values)})
if sys.argv[2] == "mixed":
    table = table.with_columns(
        c8=polars.col("c8").cast(int), c9=polars.format("site {}", polars.col("c9").cast(int) % 20)
    )
table.write_csv("table.csv")
termwise.Equation(1, ["c0*c1/c2", "log(c3)", "c8"], [2, 3, 4]).save("model.json")
"""
READ = """
import time, {}
start = time.process_time()
{}
print(time.process_time() - start)
"""
POLARS_READ = READ.format("polars", "polars.read_csv('table.csv')")
TERMWISE_READ = READ.format(
    "pyarrow.csv, termwise.tables.reading.table as reading",
    "with reading.open_table('table.csv') as file: file.read()",
)
POLARS_PREDICT = """
from polars import col, read_csv
formula = 1 + 2 * col("c0") * col("c1") / col("c2") + 3 * col("c3").log() + 4 * col("c8")
read_csv("table.csv").with_columns(predicted_y=formula).write_csv("out.csv")
"""
TERMWISE_PREDICT = ("-m", "termwise", "predict", "model.json", "table.csv", "--output", "out.csv")
ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def run(folder, *arguments):
    """A process's CPU seconds, or those that it prints, and its peak memory in MiB."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return float(printed or usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024


def compare(folder, name, ours, theirs, repeats):
    turns = [(run(folder, *ours)[0], run(folder, *theirs)[0]) for _ in range(repeats)]
    termwise, polars = map(min, zip(*turns))
    print(f"  {name:<8} termwise {termwise:.2f} s, Polars {polars:.2f} s: {termwise / polars:.2f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for kind, columns in (
            ("numbers", "ten columns of decimals"),
            ("mixed", "decimals, a count and a label"),
        ):
            run(folder, "-c", WRITE, arguments.rows, kind)
            print(f"{arguments.rows:,} rows, {columns}: {Path(folder, 'table.csv').stat().st_size / 2**20:.0f} MiB")
            compare(folder, "read", ("-c", TERMWISE_READ), ("-c", POLARS_READ), arguments.repeats)
            compare(folder, "predict", TERMWISE_PREDICT, ("-c", POLARS_PREDICT), arguments.repeats)
        for rows in arguments.rows // 4, arguments.rows * 2:
            run(folder, "-c", WRITE, rows, "mixed")
            print(f"peak memory of predict, {rows:,} rows: {run(folder, *TERMWISE_PREDICT)[1]:.0f} MiB")


if __name__ == "__main__":
    main()
