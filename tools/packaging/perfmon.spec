# SPDX-License-Identifier: MIT
# "make rpm" builds this, and defines perfmon_version.

Name:		perfmon
Version:	%{perfmon_version}
Release:	1%{?dist}
Summary:	Hardware performance counters: monitor and reports
License:	MIT
Source0:	perfmon-%{version}.tar.gz

BuildRequires:	gcc gcc-gfortran make pkgconf
BuildRequires:	binutils-devel capstone-devel elfutils-devel jansson-devel libpfm-devel
BuildRequires:	libxml2-devel muParser-devel zlib-devel
Requires:	libpfmon%{?_isa} = %{version}-%{release}
# Opened when they are needed, so rpm cannot find them out.
Requires:	capstone elfutils-libs libxml2 muParser

%global layout PREFIX=%{_prefix} LIBDIR=%{_libdir} PLUGINDIR=%{_libdir}/perfmon CCACHE= V=1

%description
perfmon gives each thread exact 64-bit hardware performance counters, which
cost little to switch, read and multiplex. This package has pfmon, which counts
and profiles programs, the tools that report on its results, and the manual.

%package -n libpfmon
Summary:	Hardware performance counters: library

%description -n libpfmon
perfmon's shared library. Without the kernel module it counts through perf_event.

%package -n libpfmon-devel
Summary:	Hardware performance counters: development files
Requires:	libpfmon%{?_isa} = %{version}-%{release} libpfm-devel

%description -n libpfmon-devel
The headers, the static library and the manual pages of perfmon's interface.

%package dkms
Summary:	Hardware performance counters: kernel module
License:	GPL-2.0-only
BuildArch:	noarch
Requires:	dkms gcc make

%description dkms
The sources of the module behind /dev/perfmon, which DKMS builds for each
kernel whose headers are installed.

%prep
%setup -q

%build
%set_build_flags
%make_build %{layout}

%install
make %{layout} DESTDIR=%{buildroot} install install-dkms
chmod 755 %{buildroot}%{_libdir}/*.so.* %{buildroot}%{_libdir}/perfmon/*.so

%post dkms
dkms install perfmon/%{version} --rpm_safe_upgrade || :

%preun dkms
dkms remove perfmon/%{version} --all --rpm_safe_upgrade || :

%files
%license COPYING
%doc Documentation/*.md
%{_bindir}/*
%{_libdir}/perfmon
%{_datadir}/bash-completion
%{_datadir}/pfmon
%{_mandir}/man1/*

%files -n libpfmon
%license COPYING
%{_libdir}/libpfmon.so.*

%files -n libpfmon-devel
%{_includedir}/*.*
%{_includedir}/linux/*
%{_includedir}/perfmon
%{_libdir}/cmake/pfmon
%{_libdir}/libpfmon.a
%{_libdir}/libpfmon.so
%{_libdir}/pkgconfig/*
%{_mandir}/man3/*

%files dkms
%license COPYING
%{_prefix}/src/perfmon-%{version}
%{_prefix}/lib/udev/rules.d/*
