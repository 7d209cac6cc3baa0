#!/bin/bash
# SPDX-License-Identifier: MIT
# The first context of all takes a lease on every CPU that its thread may use.
# Runs on: wide

exec ./core_bench first
