// SPDX-License-Identifier: MIT
// Names that C++ mangles. It is compiled and looked at, but not run.
#include "here.h"

namespace physics
{
template <typename T> struct Grid {
	__attribute__((always_inline)) void operator[](int) { HERE(subscript); }
	__attribute__((noinline)) void step() { HERE(member); (*this)[1]; }
};
}

namespace
{
__attribute__((always_inline)) inline void hidden() { HERE(anonymous); }
}

__attribute__((noinline)) void overloaded(int) { HERE(of_int); }
__attribute__((noinline)) void overloaded(double) { HERE(of_double); }

int main()
{
	physics::Grid<double>().step();
	hidden();
	[]() __attribute__((always_inline)) { HERE(lambda); }();
}
