# SPDX-License-Identifier: MIT
#
# usage: awk -f tally.awk [-v verbose=1] SKIPS.txt... LOG.tap...
# Judges the logs of "execute": prints each failure and skip, then the totals.
# A test also fails if its status is not 0, if it breaks its plan or has no
# cases, or if it skips a case that no line of a skips.txt matches.

function fail(why)
{
	failed++
	failed_here++
	failures = failures "FAIL " place " " test ": " why "\n"
}

function skip(text,    i)
{
	text = place " " test ": " text
	for (i = 0; i < allowed_count; i++) {
		if (text ~ allowed[i]) {
			skipped++
			print "SKIP " text
			return
		}
	}
	fail("a skip that skips.txt does not list: " substr(text, length(place test) + 4))
}

function end_test(verdict)
{
	if (!failed_here) {
		if (verdict != "")
			fail(verdict)
		else if (!cases)
			fail("no cases")
		else if (planned != cases)
			fail(planned < 0 ? "no plan" : "ran " cases " of " planned " cases")
	}
	if (failed_here || verbose)
		printf "--- %s %s\n%s", place, test, output
	test = output = ""
}

function end_log()
{
	if (test != "")
		end_test("did not finish")
	if (place != "" && (trouble != "" || finished != tests)) {
		printf "--- %s\n%s", place, trouble
		test = "as a whole"
		fail(trouble != "" ? last_trouble : "not every test ran")
	}
	test = trouble = ""
}

FILENAME !~ /\.tap$/ {
	if (NF && !/^#/)
		allowed[allowed_count++] = $0
	next
}

# A log starts with the name of the place that it comes from.
FNR == 1 {
	end_log()
	place = $2
	tests = -1
	finished = 0
	next
}

/^TAP version/ { next }
/^1\.\./ { tests = substr($0, 4) + 0; next }

/^# selftests: / && test == "" {
	test = $3
	cases = failed_here = 0
	planned = -1
	next
}

/^# / {
	line = substr($0, 3)
	if (verbose || line !~ /^#  +(RUN|OK) /)
		output = output line "\n"
	if (line ~ /^1\.\.[0-9]/)
		planned = substr(line, 4) + 0
	if (line !~ /^(not )?ok [0-9]/)
		next
	cases++
	name = line
	sub(/^(not )?ok [0-9]+ *(- )?/, "", name)
	if (line ~ /^not/)
		fail(name)
	else if (toupper(name) ~ /# *(SKIP|XFAIL)/)
		skip(name)
	else
		passed++
	next
}

/^(not )?ok / {
	finished++
	end_test(/^ok/ ? "" : substr($0, index($0, "#") + 2))
	next
}

# Anything else is the rig's report of a guest that failed.
{
	trouble = trouble $0 "\n"
	if (/^run: / || last_trouble !~ /^run: /)
		last_trouble = $0
}

END {
	end_log()
	printf "%s%d passed, %d failed, %d skipped\n", failures, passed, failed, skipped
	exit failed || !passed
}
