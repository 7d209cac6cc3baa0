/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PFM_TASKWORK_H
#define PFM_TASKWORK_H

#include <linux/sched.h>

bool pfm_taskwork_add(struct task_struct *task, struct callback_head *work);
bool pfm_taskwork_cancel(struct task_struct *task, struct callback_head *work);

#endif
