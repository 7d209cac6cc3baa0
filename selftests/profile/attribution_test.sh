#!/bin/bash
# SPDX-License-Identifier: MIT
# Samples planted on known instructions come out in the right function, loop and line.
# Runs on: host

# shellcheck source=selftests/profile/profile.sh
. ./profile.sh

shapes=$sources/shapes.c

loop() { echo "loop at shapes.c:$(line_of "/* $1 */" "$shapes")"; }
line() { echo "shapes.c:$(line_of "HERE($1)" "$shapes")"; }

# paths BINARY LEVEL FRAME...
paths()
{
	local binary=$1 level=$2

	shift 2
	rm -rf run
	plant run "$binary" "${@/#/1=}"
	folded --by="$level" run | sed 's/ [0-9]*$//' | sort
}

labels=(before outer middle inner swept stepped in_case searching searched)
nest="triple;$(loop planes)"
wanted=$(sort <<-EOF
	triple;$(line before)
	$nest;$(line outer)
	$nest;$(loop rows);$(line middle)
	$nest;$(loop rows);$(loop columns);$(line inner)
	inlining;$(loop steps);sweep;$(loop sweep);$(line swept)
	inlining;$(loop steps);$(line stepped)
	interpret;$(loop dispatch);$(line in_case)
	search;$(loop search);$(line searching)
	search;$(line searched)
EOF
)

# An optimiser may also peel an iteration out of a loop, so there can be more paths than these.
has_wanted_paths()
{
	local found

	found=$(paths "$1" line "${labels[@]}")
	echo "$found"
	! grep -vxFf <(echo "$found") <<<"$wanted"
}

while read -r build; do
	rm -f shapes
	$build -o shapes "$shapes"
	check "loops and lines: $build" has_wanted_paths shapes
done <<-EOF
	gcc -g -O0
	gcc -g -O3
	gcc -gdwarf-2 -O2
	gcc -gdwarf-3 -O2 -no-pie
	gcc -gdwarf-4 -O2 -static
	gcc -gdwarf-5 -O2 -gz -fuse-ld=lld
	gcc -g -O2 -gsplit-dwarf
	gcc -g -O2 -flto
	clang -g -O2 -fno-unroll-loops
	aarch64-linux-gnu-gcc -g -O2
	aarch64-linux-gnu-gcc -g -O3
EOF

gcc -g -O2 -o shapes "$shapes"
check_equal 'and an inner loop is nowhere else' "$nest;$(loop rows);$(loop columns)" \
	"$(paths shapes loop inner)"
if [ "$(uname -m)" = x86_64 ]; then
	check_equal 'a loop of AVX-512' "vectors;$(loop vectors)" "$(paths shapes loop vectored)"
fi
check_equal 'by inlined function' 'inlining;sweep' "$(paths shapes inline swept)"
check_equal 'by function' inlining "$(paths shapes function swept)"
check_equal 'by file' "$(realpath "$shapes")" "$(paths shapes file swept)"
check_equal 'by object' "$PWD/shapes" "$(paths shapes object swept)"

# restrip COMMAND...: the same samples, after COMMAND has changed what the binary tells.
restrip()
{
	gcc -g -O2 -o shapes "$shapes"
	rm -rf run
	plant run shapes 1=inner
	objcopy --only-keep-debug shapes shapes.debug
	"$@"
	hottest --by=line run
}

check_equal 'a separate debug file' "$nest;$(loop rows);$(loop columns);$(line inner)" \
	"$(restrip objcopy --strip-all --add-gnu-debuglink=shapes.debug shapes)"
check_match 'without DWARF, symbols and loops by address' '^triple(;loop at 0x[0-9a-f]+){3}$' \
	"$(restrip sh -c 'rm shapes.debug && strip -g shapes')"
start=$(nm shapes | sed -n 's/^0*\(.*\) T triple$/\1/p')
check_match 'without symbols, the object and the start of the function' "^shapes\\+0x$start;" \
	"$(restrip sh -c 'rm shapes.debug && strip shapes')"

g++ -g -O2 -o names "$sources/names.cc"
check_equal 'C++ as written' "$(sort <<-'EOF'
	main;(anonymous namespace)::hidden
	main;main::{unnamed}::operator()
	overloaded
	overloaded
	physics::Grid<double>::step
	physics::Grid<double>::step;physics::Grid<double>::operator[]
EOF
)" "$(paths names inline member subscript anonymous lambda of_int of_double)"
strip -g names
check_match 'C++ from symbols alone' '^physics::Grid<double>::step' "$(paths names inline member)"

gfortran -g -O0 -o names "$sources/names.f90"
check_equal 'Fortran as written' $'legacy\nphysics::advance\nsolver' \
	"$(paths names function __physics_MOD_advance legacy_ MAIN__)"
strip -g names
check_equal 'Fortran from symbols alone' physics::advance \
	"$(paths names function __physics_MOD_advance)"

finish
