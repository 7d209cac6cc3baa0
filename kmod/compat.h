/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between kernels. Kbuild looks at their headers, and defines PFM_HAVE_*. */
#ifndef PFM_COMPAT_H
#define PFM_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/sched/coredump.h>

#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized	__attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#ifndef PF_USER_WORKER
#define PF_USER_WORKER	0
#endif

#ifndef PFM_HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef PFM_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef PFM_HAVE_DFL_WQ
#define system_dfl_wq	system_unbound_wq
#endif

/* Whether ptrace would let a task's own user in, and who else may let it. Under RCU and task_lock. */
#ifdef PFM_HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>
#define pfm_task_dumpable(task)	(rcu_dereference((task)->exec_state)->dumpable == TASK_DUMPABLE_OWNER)
#define pfm_task_exec_ns(task)	(rcu_dereference((task)->exec_state)->user_ns)
#else
#define pfm_task_dumpable(task)	(get_dumpable((task)->mm) == SUID_DUMP_USER)
#define pfm_task_exec_ns(task)	((task)->mm->user_ns)
#endif

#ifdef PFM_HAVE_ONE_PERF_CONTEXT
#define pfm_task_perf_context(task)	rcu_dereference_raw((task)->perf_event_ctxp)
#else
#define pfm_task_perf_context(task)	READ_ONCE((task)->perf_event_ctxp[perf_hw_context])
#endif

/* Control-flow integrity wants a probe's prototype to be the tracepoint's. */
#ifdef PFM_HAVE_EXIT_GROUP_DEAD
#define PFM_EXIT_PROBE_ARGS	struct task_struct *task, bool group_dead
#else
#define PFM_EXIT_PROBE_ARGS	struct task_struct *task
#endif
#ifdef PFM_HAVE_CLONE_FLAGS_64
#define PFM_FORK_PROBE_ARGS	struct task_struct *child, u64 clone_flags
#else
#define PFM_FORK_PROBE_ARGS	struct task_struct *child, unsigned long clone_flags
#endif

#ifdef PFM_HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifdef CONFIG_ARM64
#include <linux/perf/arm_pmu.h>
#ifdef PFM_HAVE_ARM_PMUV3_H
#include <linux/perf/arm_pmuv3.h>
#endif

#ifndef ptrauth_strip_user_insn_pac
#define ptrauth_strip_user_insn_pac(address)	ptrauth_strip_insn_pac(address)
#endif

/* Where the cycle counter disagrees with the event, as under SMT, the driver may shun it. */
#ifdef PFM_HAVE_AVOID_PMCCNTR
#define pfm_arm_has_cycle_counter(pmu)	(!(pmu)->avoid_pmccntr)
#else
#define pfm_arm_has_cycle_counter(pmu)	((void)(pmu), true)
#endif

/* The driver's hw.idx is the architecture's number, or that plus one modulo 32. */
#ifdef ARMV8_PMU_CYCLE_IDX
#define PFM_ARM_IDX_SHIFT	0
#define pfm_arm_nr_general(pmu)	bitmap_weight((pmu)->cntr_mask, ARMV8_PMU_CYCLE_IDX)
#define pfm_arm_idx_mask(pmu)	((pmu)->cntr_mask[0])
#else
#define PFM_ARM_IDX_SHIFT	1
#define pfm_arm_nr_general(pmu)	((pmu)->num_events - 1)
#define pfm_arm_idx_mask(pmu)	GENMASK((pmu)->num_events - 1, 0)
#endif
#endif

#endif
