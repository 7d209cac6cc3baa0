# SPDX-License-Identifier: MIT
"""usage: seeds.py DIRECTORY. Writes inputs that each harness accepts, for fuzzing to start from."""
import copy
import json
import pathlib
import random
import struct
import subprocess
import sys

TOP = pathlib.Path(__file__).resolve().parents[2]
OUT = pathlib.Path(sys.argv[1]).resolve()
sys.path.append(str(TOP / "selftests/profile"))
import plant


def put(harness, *inputs):
    (OUT / harness).mkdir(parents=True, exist_ok=True)
    for data in inputs:
        path = OUT / harness / str(len(list((OUT / harness).iterdir())))
        path.write_bytes(data.encode() if isinstance(data, str) else data)


def lines(words):
    return words.replace(" ", "\n")


def text_seeds():
    sysfs = "0,2-5 config:0-7,32-35 event=0x4,config1=? 6.103515625e-5 MiB config:0-7"
    put("events", *(lines(f"{events} {sysfs}") for events in (
        "cycles,{instructions:k,r1a}:u;task-clock", "box/reads,config1=2/,cpu/event=0x3c/upp",
        "PAPI_TOT_INS,L1-dcache-load-misses:u=0", "LS_DISPATCH:LD_DISPATCH:c=2:i=1")))
    listed = ('<?xml version="1.0" encoding="UTF-8" ?>\n<!-- c -->\n<ps_hwpc_eventlist class="PAPI">\n'
              '<ps_hwpc_event type="preset" name="PAPI_TOT_INS"/>\n'
              '<ps_hwpc_event name="a&amp;b">\n</ps_hwpc_eventlist>\n')
    put("event_file", listed, listed.encode("utf-16"), '\ufeffcycles\u00a0# c\r\n"cpu/a=1,b=2/";\n')
    put("metrics", *(path.read_bytes() for path in sorted(TOP.glob("tools/common/metrics/*"))),
        "x = max(a-b, [cpu/event=1/]) ^ 2 / (b - 1e3 * seconds)\ny = -SQRT (a-b-b)\n")
    put("options", *(lines("pfmon " + words) for words in (
        "-e cycles -uk --priv-levels=u,uk -t 1.5s --print-interval=10ms -x\\t -o out --append true",
        "--mux-policy=jitter:640,2ms,30 --mux-seed=0x10 --mux-slice=100us --switch-timeout=3 -p 1",
        "--cpu-list=0,2-5 --per-cpu --json --save=run --trigger-start-delay=2m -m ipc -c list",
        "--trigger-code-start-address=main --trigger-code-stop-address=0x10 -r 3 --exact true",
        "--call-graph=dwarf,512 --long-smpl-periods=1000,,7 --smpl-periods-random=0xff:5 "
        "--short-smpl-periods=9 --smpl-entries=9 --smpl-cum-threshold=90% --smpl-show-top=3 true")))
    put("mux_options", *(lines("pfmon-mux " + words) for words in (
        "--policy=round-robin --policy-file=mine.c --estimator=scale,trapezoid --format=svg trace",
        "--policy=jitter:640,2ms,30 --slice=50,1ms --counters=1,5 --events=24 --format=csv trace",
        "--runs=3 --seed=0x10 --switch-cost=2us --per-event trace")))
    put("report_options", *(lines("pfmon-report " + words) for words in (
        "sampled", "--by=region --rank=0 -m x=cycles*seconds --format=csv plain",
        "--diff --format=json plain sampled", "--counts --by=cpu sampled",
        "--html=page --source-path=src --event=cycles --thread=7 sampled sampled",
        "--view=bottom-up --by=loop --min-share=1% sampled", "--format=folded sampled",
        "--top=1 --smpl-cum-threshold=90 --view=flat sampled", "--format=perf sampled")))
    put("proc", "1000-3000 r-xp 00001000 fe:01 12   /a b (deleted)\n2000-2800 rwxp 00000000 00:00 0\n"
        "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0   [vdso]\n",
        "0000000000000100 T _stext\n0000000000000180 t $x\n0000000000001000 t one\t[module]\n",
        "processor\t: 0\nmodel name\t: a b\nCPU part\t: 0xd07\n\n", "Name:\ta\nTgid:\t7\n",
        "proxy\0--control-port\0host:4711\0", "A=b\0PMI_RANK=1\0PMI_SIZE=2\0")
    put("proc", struct.pack("=6Q", 3, 64, 9, 4096, 0, 0))
    put("file_names", *map(lines, (
        "Mine,own a:b/c config b/c/mine.Metrics config/pfmon/metrics/own.metrics run/rank-0.json",
        "y=seconds a b run/one/rank-1.json run/one/rank-02.json run/two/rank-0.json.part")))
    put("text", "=a,\"b\" 'c' $(d)\r\n", "#\u00e9\u4e16\t\x1b", b"\xef\xbb\xbfa\rb\xff\xc2\x9b")
    put("launcher", *map(lines, (
        "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=4 OMPI_MCA_ess_base_jobid=7",
        "MPI_LOCALRANKID=0 PMI_RANK=2 PMI_ID=2 PMI_SIZE=3 PMI_FD=9",
        "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.1.0 SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID=0 "
        "SLURM_STEP_NUM_TASKS=2 SLURM_LOCALID=0")))


def result_seeds():
    first = json.loads((TOP / "selftests/report/version-1.json").read_text())
    for owner in first, *first["threads"], *first["intervals"]:
        owner["events"] = owner["events"][:2] + owner["events"][-1:]
    counts = first["threads"][1]["events"]
    first.update(rank=0, ranks=2, cpus=[{"cpu": 0, "events": counts}], regions=[
        {"name": "solve", "pid": 1, "tid": tid, "calls": 2, "events": counts, "exclusive": [1, 2, 3]}
        for tid in (1, 2)])
    second = copy.deepcopy(first) | {"rank": 1, "host": "other"}
    put("result", *(json.dumps([choice, first, second]) for choice in range(8)))


def compile_nest(name, *flags):
    """Small, so that a change is likely to fall on something that is read."""
    subprocess.run(["cc", "-g", "-O2", "-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code",
                    "-Wl,-z,norelro", *flags, "-o", OUT / name, TOP / "selftests/fuzz/nest.c"],
                   check=True)
    put("binary", (OUT / name).read_bytes())
    return str(OUT / name)


def profile_seeds():
    compile_nest("nest-old", "-gdwarf-4", "-xc++")
    binary = compile_nest("nest")
    solve, start = (min(plant.offsets_by_name(binary)[name]) for name in ("solve", "start"))
    plant.write_rank(OUT, 0, 1, ["cycles", "instructions"], plant.describe(binary), [
        (100 + i % 2, [start + 9] + [solve + 9] * (i % 3) + [solve + 16 * i], [i + 1, 9])
        for i in range(6)], spread=5)
    result, profile = (json.loads(path.read_text()) for path in sorted(OUT.glob("launch/*")))
    result["metrics"] = [{"name": "ipc", "expression": "instructions / cycles"}]
    for number, kind in enumerate(("kernel", "label"), 1):
        profile["objects"].append({"kind": kind, "path": f"[{kind}]", "id": None, "size": 0,
                                   "modified_ns": 0, "text_address": 4096})
        profile["sites"] += [number, 8192]
        profile["stacks"] += [1, len(profile["sites"]) // 2 - 1]
        profile["tallies"] += [len(profile["stacks"]) // 2, 0, 0, 1, 1000]
    profile.update(names=[[len(profile["sites"]) // 2 - 2, "schedule"]], warnings=["careful"])
    put("profile", *(json.dumps([choice, result, profile]) for choice in range(0, 504, 13)))


def region_seeds():
    for multiplexed, lanes in (0, [9, 8, 0, 0] * 2), (1, [9, 5, 10, 0] * 4):
        region = bytes(80) + struct.pack(f"=3Q2I{len(lanes)}Q16s", 3, 2, 1, 5, 0, *lanes, b"solve")
        size = 32 + 2 * len(region)
        chunk = struct.pack("=2I2iI12x", size, size, 1, 2, multiplexed) + 2 * region
        put("regions", struct.pack("=H2x", size // 8) + 2 * chunk)


def marker_seeds():
    header = struct.pack("=Q2I3Q512x48x64s2I", 0xfeed, 1, 0, 4096, 4096, 65536, b"", 0, 2)
    put("markers", *(variable + b"\0" + header + b"\1\3page-faults,task-clock"
                     for variable in (b"7:100:feed", b"7:101:feed")))


def trace_seeds():
    for sets in [0, 0, 0], [0, 1, 1]:
        trace = b"PFMSLICE" + struct.pack("<2I", 1, 3)
        trace += b"".join(struct.pack("<2Ic", number, 1, b"e") for number in sets)
        for i in range(8):
            width = sets.count(sets[i % 3])
            trace += struct.pack(f"<Ii{2 + width}Q", sets[i % 3], i % 2, i // 2 * 90000, 90000,
                                 *[1000 * i] * width)
        put("trace", trace + struct.pack("<2I2Q", 2**32 - 1, 0, 8, 8 * 90000))
    # As doubles, count * length / length is more than the count.
    length, count = 100055558217662, 56309293300867072
    put("trace", b"PFMSLICE" + struct.pack("<4Ic2I3Q2I2Q", 1, 1, 0, 1, b"e", 0, 1, 0, length, count,
                                           2**32 - 1, 0, 1, length))


def code_seeds():
    # Two loops, one inside the other, and a computed jump.
    put("flow", bytes.fromhex("00 00ff0000 ffc0 62f17c4858c1 75f8 e800000000 75ef ffe0 90 ebea c3"),
        bytes.fromhex("01 00ff0000 00040091 e0ffffb5 00000094 a1ffff54 00001fd6 c0035fd6"))
    # A frame pointer; and the expression of a PLT. The sample returns to the function twice.
    for rules in "41 0e10 8602 43 0d06", "0f0b 7708 8000 3f 1a 3b 2a 33 24 22 10 06 02 7700":
        put("unwind", b"\0" + bytes.fromhex(rules).ljust(48, b"\0") +
            bytes.fromhex("00 01 00 03 40 08 00 90 90 08 e0 08 09 09 09 09 09 09 09 09 09"))
    put("records", *(random.Random(seed).randbytes(512) for seed in range(4)))


for make in (text_seeds, result_seeds, profile_seeds, region_seeds, marker_seeds, trace_seeds,
             code_seeds):
    make()
