# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
#
# Where tests run. A site is "host" or ARCH/KERNEL/PLACE[/CPU], and takes the
# tests whose "Runs on:" line has PLACE or ARCH:PLACE.

readonly PLACES=(host exact smp wide slow nomodule nopmu vhe max debug smt mediated power silicon
		 amd amd-v2 intel intel-legacy intel-rapids)

# The slowest come first, so that two at a time finish together.
check_sites=(
	arm64/6.12/exact x86_64/6.12/exact/amd arm64/6.1/exact x86_64/6.1/exact/intel host
	arm64/6.12/smp x86_64/6.12/smp/amd arm64/6.1/smp x86_64/6.1/smp/intel
	arm64/6.12/{slow,nomodule,nopmu,vhe,max} x86_64/6.12/{nomodule,nopmu}
	x86_64/6.12/{amd,amd-v2,intel,intel-legacy,intel-rapids}
)

debug_sites=(
	x86_64/debug/exact/amd arm64/debug/{exact,smp} x86_64/debug/smp/amd
	{arm64,x86_64}/debug/{debug,slow,nomodule,nopmu} arm64/debug/{vhe,max}
	x86_64/debug/{amd,amd-v2,intel,intel-legacy,intel-rapids}
)

# These fetch more, and the newest kernel changes under us, so "make check" has none.
ports_sites=(arm64/7/{exact,smp,smt} x86_64/7/{exact/amd,smp/intel,amd-v2,intel,intel-rapids}
	     x86_64/7/mediated/amd-v2 ppc64le/6.12/power)

all_sites=(
	host arm64/{6.12,6.1,7,debug}/{exact,smp,nomodule,nopmu,vhe,max}
	x86_64/{6.12,6.1}/{exact,smp}/{amd,amd-v2,intel,intel-legacy}
	arm64/{6.12,6.1}/slow x86_64/{6.12,6.1}/slow/{amd,intel-legacy} {arm64,x86_64}/6.12/wide
	x86_64/{7,debug}/{exact,smp}/{amd,intel} {arm64,x86_64}/debug/{debug,slow}
	x86_64/{6.12,6.1,7,debug}/{nomodule,nopmu,amd,amd-v2,intel,intel-legacy,intel-rapids}
	arm64/7/smt x86_64/7/mediated/amd-v2 ppc64le/6.12/power
)

bench_sites=(
	arm64/6.12/{exact,smp,wide,nomodule,nopmu,vhe,max} x86_64/6.12/{exact,smp,wide}/amd
	x86_64/6.12/{nomodule,nopmu,amd,amd-v2,intel,intel-legacy} host
)

# guest_options SITE: sets "options" to tools/vm/run's for it.
guest_options()
{
	local arch kernel place cpu cpus=1 source=perfmon

	IFS=/ read -r arch kernel place cpu <<<"$1"
	options=(--arch "$arch" --kernel "$kernel")
	case $place in
	exact | slow) options+=(--exact) ;;
	smp | debug) cpus=2 ;;
	smt) options+=(--threads 2) cpus=2 ;;
	wide) cpus=8 ;;
	nomodule) options+=(--no-module) source= ;;
	nopmu) options+=(--no-pmu) source= ;;
	power) source= ;;
	mediated) ;;
	vhe) options+=(--vhe) ;;
	*) cpu=$place ;;
	esac
	# Only on x86-64 does each CPU count for itself, so that counts stay exact.
	[ "$arch/$kernel" != x86_64/debug ] || cpus=2
	[ "$kernel" = debug ] && options+=(--timeout 3600) || options+=(--timeout 1800)
	[ -z "$cpu" ] || options+=(--cpu "$cpu")
	options+=(--cpus "$cpus")
	environment=(SELFTEST_PLACE="$place" SELFTEST_KERNEL="$kernel")
	[ -z "$source" ] || environment+=(PFMON_SOURCE="$source")
}

# places_of SOURCE: the words of its "Runs on:" line.
places_of()
{
	local places place

	places=$(sed -n '1,20s/.*Runs on:\([^*]*\).*/\1/p' "$1" | tr , ' ' | xargs)
	[ -n "$places" ] || die "$1 has no 'Runs on:' line among its first 20"
	for place in $places; do
		[[ $place =~ ^(arm64:|x86_64:)?([^:]+)$ &&
		   " ${PLACES[*]} " == *" ${BASH_REMATCH[2]} "* ]] ||
			die "$1 runs on '$place', which is not one of: ${PLACES[*]}"
	done
	echo "$places"
}

# site_is SITE PLACE
site_is()
{
	local arch=${1%%/*} place=${1#*/*/}

	[[ $2 == "${place%/*}" || $2 == "$arch:${place%/*}" ]]
}
