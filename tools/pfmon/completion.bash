# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Bash completion for pfmon and pfmon-report.

_pfmon_options()
{
	if [[ $1 == *pfmon-report ]]; then
		echo --by= --diff --format= --help --metric= --rank= --version \
			--counts --event= --html= --min-share= --smpl-cum-threshold= \
			--smpl-show-top= --source-path= --thread= --top= --view=
		return
	fi
	echo --aggregate-results --append --attach-task= --check-events-only --cpu-list= \
		--dont-start --event-file= --event-info= --events= --exact --field-separator= \
		--follow-all --help --info --json --kernel-level --long-show-events --metric= \
		--mux-policy= --mux-seed= --mux-slice= --mux-trace= --no-cmd-output --no-follow \
		--outfile= --per-cpu --per-thread --pin-command --print-interval= --priv-levels= \
		--regions --repeat= --save= --session-timeout= --show-events --show-time \
		--switch-timeout= --system-wide --trigger-code-repeat \
		--trigger-code-start-address= --trigger-code-stop-address= --trigger-start-delay= \
		--user-level --verbose --version --with-header \
		--call-graph= --long-smpl-periods= --overflow-block --reset-non-smpl-periods \
		--resolve-addresses --sample --short-smpl-periods= --smpl-cum-threshold= \
		--smpl-entries= --smpl-outfile= --smpl-per-function --smpl-periods-random= \
		--smpl-show-top=
}

# _pfmon_values PROGRAM OPTION: fails where bash's own file names serve best.
_pfmon_values()
{
	case $2 in
	-e | --events | -i | --event-info) "$1" -l 2>/dev/null ;;
	-m | --metric) echo branch cache flops ipc memory tlb ;;
	-p | --attach-task) (cd /proc && echo [0-9]*) ;;
	--mux-policy) echo jitter offbeat rate-of-change round-robin shuffle variance ;;
	--by) echo rank host thread cpu region object file function inline loop line ;;
	--format) echo table csv json folded perf ;;
	--view) echo flat top-down bottom-up source ;;
	--call-graph) echo fp dwarf ;;
	*) return 1 ;;
	esac
}

# The line is split here, since bash also breaks words at the ':' and '=' of events.
_pfmon()
{
	local line=${COMP_LINE:0:COMP_POINT} words word option finished values

	read -r -a words <<<"$line"
	[[ $line == *[[:space:]] ]] && words+=('')
	word=${words[-1]} option=${words[-2]}
	COMPREPLY=()
	if [[ " ${words[*]:0:${#words[@]}-1} " == *' -- '* ]]; then
		[[ $option == -- && $word != */* ]] && mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	fi
	if [[ $word == --*=* ]]; then
		option=${word%%=*} word=${word#*=}
	elif [[ $word == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$(_pfmon_options "$1")" -- "$word")
		[[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace
		return
	fi
	values=$(_pfmon_values "$1" "$option") || return
	finished=${word%"${word##*,}"}
	mapfile -t COMPREPLY < <(compgen -P "$finished" -W "$values" -- "${word##*,}")
	[[ $word == *:* ]] && COMPREPLY=("${COMPREPLY[@]#"${word%:*}:"}")
}

complete -o default -F _pfmon pfmon pfmon-report
