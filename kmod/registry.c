// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "policy/schedule.h"
#include "registry.h"

struct registration {
	const struct pfm_policy *policy;
	struct module *owner;
	struct list_head node;
};

static DEFINE_MUTEX(registry_mutex);
static LIST_HEAD(registrations);

static const struct pfm_policy *find(const char *name, struct module **owner)
{
	const struct pfm_policy *const *built_in;
	struct registration *entry;

	lockdep_assert_held(&registry_mutex);
	*owner = NULL;
	for (built_in = pfm_built_in_policies; *built_in; built_in++)
		if (!strcasecmp((*built_in)->name, name))
			return *built_in;
	list_for_each_entry(entry, &registrations, node) {
		if (!strcasecmp(entry->policy->name, name)) {
			*owner = entry->owner;
			return entry->policy;
		}
	}
	return NULL;
}

const struct pfm_policy *pfm_policy_get(const char *name, struct module **owner)
{
	const struct pfm_policy *policy;

	mutex_lock(&registry_mutex);
	policy = find(name, owner);
	if (policy && !try_module_get(*owner))
		policy = NULL;
	mutex_unlock(&registry_mutex);
	return policy;
}

int pfm_register_policy(const struct pfm_policy *policy, struct module *owner)
{
	struct registration *entry;
	struct module *other;
	int err = 0;

	if (!pfm_policy_valid(policy))
		return -EINVAL;
	entry = kmalloc(sizeof(*entry), GFP_KERNEL);
	if (!entry)
		return -ENOMEM;
	entry->policy = policy;
	entry->owner = owner;

	mutex_lock(&registry_mutex);
	if (find(policy->name, &other))
		err = -EEXIST;
	else
		list_add_tail(&entry->node, &registrations);
	mutex_unlock(&registry_mutex);
	if (err)
		kfree(entry);
	return err;
}
EXPORT_SYMBOL_GPL(pfm_register_policy);

void pfm_unregister_policy(const struct pfm_policy *policy, struct module *owner)
{
	struct registration *entry;

	mutex_lock(&registry_mutex);
	list_for_each_entry(entry, &registrations, node) {
		if (entry->policy == policy && entry->owner == owner) {
			list_del(&entry->node);
			kfree(entry);
			break;
		}
	}
	mutex_unlock(&registry_mutex);
}
EXPORT_SYMBOL_GPL(pfm_unregister_policy);

static int list_policies(char *buffer, const struct kernel_param *param)
{
	const struct pfm_policy *const *built_in;
	struct registration *entry;
	int length = 0;

	for (built_in = pfm_built_in_policies; *built_in; built_in++)
		length += sysfs_emit_at(buffer, length, "%s ", (*built_in)->name);
	mutex_lock(&registry_mutex);
	list_for_each_entry(entry, &registrations, node)
		length += sysfs_emit_at(buffer, length, "%s ", entry->policy->name);
	mutex_unlock(&registry_mutex);
	buffer[length - 1] = '\n';
	return length;
}

/* The kernel calls this, mode or no mode, for "modprobe perfmon policies=...". */
static int refuse_policies(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops policies_ops = {
	.get = list_policies,
	.set = refuse_policies,
};
module_param_cb(policies, &policies_ops, NULL, 0444);
MODULE_PARM_DESC(policies, "The multiplexing policies that there are (read-only)");
