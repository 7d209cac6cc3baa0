#!/bin/bash
# SPDX-License-Identifier: MIT
# The HTML page in Chromium, for a program with markup in a symbol, a path and a line.
# Runs on: host

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

set -e
mkdir -p 'a</script>'
cat >'a</script>/hot.c' <<'EOF'
#include "here.h"
void solve(long rows, long columns)
{
	for (long i = 0; i < rows; i++) {
		for (long j = 0; j < columns; j++)
			HERE(hot); /* </script><script>window.broken = 1</script><!-- */
		HERE(warm);
	}
}
int main(void) { HERE(in_main); }
EOF
echo 'void odd(void) {}' | gcc -c -o odd.o -x c -
gcc -g -O2 -I "$sources" -o solver 'a</script>/hot.c' odd.o

PYTHONPATH=$here python3 - <<'EOF'
import plant

at = {name: min(offsets) for name, offsets in plant.offsets_by_name("solver").items()}
for rank, stacks in enumerate([
        [("in_main hot", 15, 30), ("in_main", 5, 15)],
        [("in_main hot", 45, 60), ("in_main warm", 10, 10), ("in_main odd", 25, 10)]]):
    plant.write_rank("run", rank, 2, ["cycles", "instructions"], plant.describe("solver"),
                     [(100 + rank, [at[name] for name in frames.split()], weights)
                      for frames, *weights in stacks], spread=10)
EOF
echo 'odd </script><img_src=x_onerror=window.broken=1>' >names
objcopy --redefine-syms=names solver
sed -i 's/<img_src=x_onerror/<img src=x onerror/' solver
pfmon-report --html=run.html -m ipc=instructions/cycles run 2>/dev/null

# Debian's own Python is the one that has its selenium.
/usr/bin/python3 "$here/page.py" run.html
