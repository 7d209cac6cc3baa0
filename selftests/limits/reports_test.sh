#!/bin/bash
# SPDX-License-Identifier: MIT
# A program past the limits of a report is shown more coarsely, with all of its samples.
# Runs on: host

# shellcheck source=selftests/tap.sh
. ../tap.sh

here=$PWD
cd "$TMPDIR" || exit
unset DEBUGINFOD_URLS

# sample_at_label: compiles standard input, and plants a sample on its label "spot".
sample_at_label()
{
	cat >program.c
	rm -rf program run
	gcc -g -O0 -o program program.c
	python3 "$here/../profile/plant.py" run program 1=spot
}

# frames LEVEL REGEX: how many frames match, and the weight.
frames()
{
	pfmon-report --format=folded --by="$1" run 2>/dev/null |
		awk -F ';' -v kind="$2" '{ for (i = 1; i <= NF; i++) n += $i ~ kind }
			END { sub(/.* /, ""); print n + 0, $0 }'
}

spot='asm volatile("spot: nop");'
for depth in 31 32; do
	sample_at_label < <(
		echo 'volatile int n; int main(void) {'
		seq -f 'for (int i%g = 0; n; n++)' $depth
		echo "$spot }")
	check_equal "$depth loops" '31 1000' "$(frames loop '^loop')"

	sample_at_label < <(
		inline='static inline __attribute__((always_inline)) void'
		echo "$inline f$depth(void) { $spot }"
		for ((i = depth - 1; i > 0; i--)); do echo "$inline f$i(void) { f$((i + 1))(); }"; done
		echo 'int main(void) { f1(); }')
	check_equal "$depth inlined calls" '31 1000' "$(frames inline '^f[0-9]')"
done

# loops_in_function BYTES: it is a loop, and then instructions of eight bytes that do nothing.
loops_in_function()
{
	sample_at_label <<-C
		asm(".globl main; .type main, %function; main: nop; spot: nop; jmp main;"
		    ".fill ($1 - 4) / 8, 8, 0x841f0f; .org main + $1, 0x90; .size main, $1");
	C
	frames loop '^loop'
}

check_equal 'a function of 16 MiB' '1 1000' "$(loops_in_function $((16 << 20)))"
check_equal '... and one of more' '0 1000' "$(loops_in_function $(((16 << 20) + 1)))"

sample_at_label <<<"int main(void) { $spot }"
for size in $((16 << 20)) $(((16 << 20) + 1)); do
	truncate -s "$size" program.c
	shown+=$(pfmon-report --view=source run | grep -c 'spot: nop')
done
check_equal 'a source file of 16 MiB is shown, and none larger' 10 "$shown"

# sources_in_page BYTES: of the two hotter files together. A line takes three bytes more there.
sources_in_page()
{
	head -c $((($1 - 6) / 2)) /dev/zero | tr '\0' x >hot.c
	head -c $((($1 - 5) / 2)) /dev/zero | tr '\0' x >warm.c
	echo x >cold.c
	pfmon-report --html=page.html run 2>/dev/null
	grep -o '"changed":' page.html | wc -l
}

for name in cold hot warm; do
	printf '#line 1 "%s.c"\nvoid %s(void) {}\n' $name $name
done | gcc -g -shared -o program -x c -
rm -r run
python3 "$here/../profile/plant.py" run program 3=hot 2=warm 1=cold
check_equal 'a page with less than 24 MiB of sources takes another' 3 \
	"$(sources_in_page $(((24 << 20) - 1)))"
check_equal '... and one with that much does not' 2 "$(sources_in_page $((24 << 20)))"
check_match '... but has its samples' '"cold.c:1"' "$(grep -o '"[a-z]*.c:1"' page.html)"

finish
