#!/bin/bash
# SPDX-License-Identifier: MIT
# A report by line beside perf report's, pfmon's memory, and a large page.
# Runs on: host

# Debian's own Python is the one that has its selenium.
exec /usr/bin/python3 costs.py report
