# SPDX-License-Identifier: MIT
"""usage: costs.py sampling|report. The measurements behind this directory's benchmarks."""
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time

import plant

HERE = os.path.dirname(os.path.abspath(__file__))
PYTHON = "/usr/bin/python3"


def run(*command):
    """Processor seconds with all children, elapsed seconds, and what was said."""
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        said = child.stderr.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{said}")
    return usage.ru_utime + usage.ru_stime, time.monotonic() - start, said


def verdict(value, limit):
    return f"{value:5.2f}  at most {limit:.2f}  {'met' if value <= limit else 'MISSED'}"


def added_costs(program, alone, ours, perfs):
    """What pfmon and perf record add to the program, and pfmon's samples, lost and throttled."""
    shutil.rmtree("run", ignore_errors=True)
    mine, _, said = run("pfmon", "-e", "cycles", "--long-smpl-periods=100000", "--save=run", *ours,
                        "--", *program)
    theirs = run("perf", "record", "-q", "--no-bpf-event", "-e", "cycles:u", "-c", "100000", *perfs,
                 "--", *program)[0]
    os.remove("perf.data")
    counts = re.search(r"^samples (\d+) lost (\d+) throttled (\d+)", said, re.M).groups()
    return mine - alone, theirs - alone, *map(int, counts)


def sampling():
    """In a guest, where a nanosecond is an instruction and the period makes 10,000 a second."""
    plain_limit = 0.6 if os.uname().machine == "aarch64" else 2 / 3
    with open(shutil.which("perf"), "rb") as whole, open("input", "wb") as part:
        part.write(whole.read(250000))
    programs = {"9 frames": lambda n: [f"{HERE}/callers-fp", "recursive", str(n * 2500000)],
                "xz": lambda n: ["xz", "-c", *["input"] * n]}
    print("Instructions added to the program, with start-up, reader and saving")
    print(f"{'':30}{'pfmon':>12}{'perf record':>15}  ratio")
    added_costs(["true"], 0, [], [])  # fills the page cache and perf's own
    for name, program in programs.items():
        alone = {n: run(*program(n))[0] for n in (1, 3)}
        for option, limit in ("", plain_limit), ("-g", 0.5), ("--call-graph=dwarf", 0.5):
            short, long = (added_costs(program(n), alone[n], option.split(), option.split())
                           for n in (1, 3))
            each = [(long[i] - short[i]) * 1e9 / (long[2] - short[2]) for i in (0, 1)]
            print(f"{name + ' ' + option:30}{long[0] * 1e9:12,.0f}{long[1] * 1e9:15,.0f}  "
                  f"{verdict(long[0] / long[1], limit)}  "
                  f"samples {long[2]} lost {long[3]} throttled {long[4]}")
            print(f"{'  each further sample':30}{each[0]:12,.0f}{each[1]:15,.0f}  "
                  f"{each[0] / each[1]:5.2f}", flush=True)


def report_by_line():
    """Debian's Python, with the DWARF of python3-dbg, compiling its own library."""
    program = [PYTHON, "-c", "import glob, os, ast\n"
               "for name in sorted(glob.glob(os.path.dirname(os.__file__) + '/*.py')):\n"
               "    ast.unparse(ast.parse(open(name, 'rb').read()))"]
    said = run("pfmon", "-e", "cpu-clock", "--long-smpl-periods=100000", "--save=python", "--",
               *program)[2]
    run("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-c", "100000", "--", *program)
    print("Python,", re.search("^samples.*", said, re.M)[0])
    ours = run("pfmon-report", "--by=line", "--top=0", "python")[1]
    perfs = run("perf", "report", "--stdio", "--sort=srcline")[1]
    print(f"  by line: pfmon-report {ours:.2f} s, perf report {perfs:.2f} s  "
          f"{verdict(ours / perfs, 0.5)}")
    print(f"  by loop {run('pfmon-report', '--by=loop', 'python')[1]:.2f} s, "
          f"the page {run('pfmon-report', '--html=python.html', 'python')[1]:.2f} s")


def memory():
    """The command reads its parent's peak. Both runs go round the whole ring."""
    for rounds in 2000000, 20000000:
        said = run("pfmon", "-e", "cpu-clock", "--long-smpl-periods=50000", "-g", "--", "sh", "-c",
                   f"'{HERE}/callers-fp' recursive {rounds}; grep VmHWM /proc/$PPID/status >&2")[2]
        peak, samples = re.search(r"VmHWM:\s*(\d+).*^samples (\d+)", said, re.M | re.S).groups()
        print(f"pfmon's memory after {int(samples):,} samples of one stack: {int(peak):,} KiB")


def large_page():
    import browser

    binary = "/usr/bin/python3-dbg"
    functions = sorted(min(offsets) for offsets in plant.offsets_by_name(binary).values())
    chance = random.Random(1)
    samples = [(100, [chance.choice(functions[:2 + 3 ** depth]) for depth in range(9)],
                [chance.randint(1, 50), chance.randint(1, 50)]) for _ in range(16000)]
    plant.write_rank("large", 0, 1, ["cycles", "instructions"], plant.describe(binary), samples)
    made = run("pfmon-report", "--html=large.html", "-m", "ipc=instructions/cycles", "large")[1]
    with browser.start() as page:
        browser.visit(page, "large.html")
        opened, nodes, rows = json.loads(page.execute_async_script(
            "requestAnimationFrame(() => setTimeout(() => arguments[0](JSON.stringify(["
            "performance.now() / 1000, Tree.named('top-down').size, "
            "document.querySelectorAll('#tree .label').length]))))"))
    if nodes < 100000 or not rows:
        sys.exit(f"the page has {nodes} nodes and shows {rows}")
    print(f"A page of {nodes:,} nodes, {os.path.getsize('large.html') / 1e6:.1f} MB: made in "
          f"{made:.2f} s; seconds to open {verdict(opened, 2)}")


os.chdir(os.environ["TMPDIR"])
os.environ.pop("DEBUGINFOD_URLS", None)
for measure in {"sampling": [sampling], "report": [report_by_line, memory, large_page]}[sys.argv[1]]:
    measure()
