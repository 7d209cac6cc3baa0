#!/bin/bash
# SPDX-License-Identifier: MIT
# The whole slowdown at 10,000 samples a second, beside perf record's.
# Runs on: exact

exec python3 costs.py sampling
