# SPDX-License-Identifier: MIT
# "make fuzz" builds these with clang and LIBFUZZER=1; otherwise they only replay files.

.PHONY: fuzz
fuzz:
	@selftests/fuzz/run $(or $(SECONDS),60) $(T)

ifeq ($(TARGET),host)
wrap = $(addprefix -Xlinker --wrap=,$1)
# $(call harness,NAME,SOURCES,LIBS)
harness = $(call helper,$1_fuzz,$(d)/$1_fuzz.c $(d)/fuzz.c $(if $(LIBFUZZER),,$(d)/replay.c) $2, \
	$(if $(LIBFUZZER),-fsanitize=fuzzer) $(call wrap,errx exit strtod strtoul strtoull) \
	$(TOOLS_COMMON) $3 -lm)
fuzzed_library := $(B)/lib/libpfmon.a -lpfm
fuzzed_mux := $(filter-out %/main.c,$(wildcard tools/mux/*.[cS])) $(MUX_ENGINE)
fuzzed_report := $(filter-out %/main.c %/profile.c,$(wildcard tools/report/*.c))
fuzzed_walker := $(addprefix tools/profile/,binary.c capture.c cfi.c map.c model.c tasks.c walk.c)

$(call harness,binary,$(PROFILE_REPORT_SOURCES),$(PROFILE_REPORT_LIBS))
$(call harness,event_file,tools/pfmon/event_file.c)
$(call harness,events,,$(fuzzed_library) $(call wrap,open scandir pfm_name_suggest))
$(call harness,file_names)
$(call harness,flow,$(PROFILE_REPORT_SOURCES),$(PROFILE_REPORT_LIBS) $(call wrap,binary_bytes))
$(call harness,launcher,tools/pfmon/launcher.c)
$(call harness,markers,,$(fuzzed_library) $(call wrap,open stat pfm_name_suggest pfmon_plan))
$(call harness,metrics)
$(call harness,mux_options,$(fuzzed_mux),$(call wrap,policy_load))
$(call harness,options,$(addprefix tools/pfmon/,address.c help.c options.c options_settle.c \
	sample_options.c) tools/mux/policy_option.c,$(fuzzed_library))
$(call harness,proc,$(fuzzed_walker) $(addprefix tools/pfmon/,address.c info.c launcher.c), \
	$(fuzzed_library) $(PROFILE_REPORT_LIBS) $(call wrap,fopen open_regular))
$(call harness,profile,$(d)/json.c $(PROFILE_REPORT_SOURCES),$(PROFILE_REPORT_LIBS))
$(call harness,records,$(fuzzed_walker),$(fuzzed_library) $(PROFILE_REPORT_LIBS))
$(call harness,regions,$(addprefix tools/pfmon/,launcher.c print_csv.c print_table.c \
	regions.c),$(fuzzed_library))
$(call harness,report_options,$(fuzzed_report) $(PROFILE_REPORT_SOURCES), \
	$(PROFILE_REPORT_LIBS) $(call wrap,fopen))
$(call harness,result,$(d)/json.c $(fuzzed_report))
$(call harness,text,$(filter-out %/source.c,$(PROFILE_REPORT_SOURCES)),$(PROFILE_REPORT_LIBS))
$(call harness,trace,$(fuzzed_mux))
$(call harness,unwind,$(fuzzed_walker),$(PROFILE_REPORT_LIBS))
$(call cflags,$(wildcard $(d)/*.c),-Itools/common -Ikmod -UNDEBUG -Wno-missing-prototypes \
	-Wno-missing-field-initializers -Wno-sign-compare)
endif
