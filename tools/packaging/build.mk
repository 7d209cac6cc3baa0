# SPDX-License-Identifier: MIT
# Packages for Debian and for RPM systems. Both install the module as DKMS sources.

.PHONY: dist deb check-deb rpm check-rpm install-dkms

tarball := build/perfmon-$(VERSION).tar.gz
dkms_directory = $(DESTDIR)$(PREFIX)/src/perfmon-$(VERSION)

dist:
	$(Q)mkdir -p build && tar -czf $(tarball) --owner=0 --group=0 --sort=name \
		--transform 's|^|perfmon-$(VERSION)/|S' $(filter-out build,$(wildcard *))

deb rpm: dist
	@tools/packaging/make-$@ $(VERSION)

check-deb: deb
	@tools/packaging/check-in-tree
	@tools/packaging/check-deb
	@tools/packaging/check-source $(VERSION)
	@tools/packaging/check-secure-boot

check-rpm: rpm
	@tools/packaging/check-rpm

install-dkms:
	for file in $(kmod_sources); do install -D -m 644 $$file '$(dkms_directory)'/$$file; done
	sed 's/@VERSION@/$(VERSION)/' tools/packaging/dkms.conf >'$(dkms_directory)/dkms.conf'
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/lib/udev/rules.d' tools/packaging/60-perfmon.rules
