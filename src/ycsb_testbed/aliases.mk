# Thin aliases of the `testbed` command:
#
#   make load-100m run-1m [SYSTEMS=a,b] [INVENTORY=file] [WORKDIR=dir] [ARGS='more options']

TESTBED ?= testbed
RESULTS ?= results/latest

# Paths and names reach the shell through the environment, so that they stay text.
unexport SYSTEMS INVENTORY WORKDIR RESULTS
export testbed_make_systems := $(value SYSTEMS)
export testbed_make_inventory := $(value INVENTORY)
export testbed_make_workdir := $(value WORKDIR)
export testbed_make_results := $(value RESULTS)
hosts = $(if $(value INVENTORY),--inventory "$$testbed_make_inventory")
options = $(hosts) $(if $(value SYSTEMS),--systems "$$testbed_make_systems") \
	$(if $(value WORKDIR),--workdir "$$testbed_make_workdir") $(ARGS)

.NOTPARALLEL:
.PHONY: help demo capacity crash report doctor clean status resume stop cloud-up cloud-down always

help:
	@echo "make demo | load-COUNT run-COUNT | study-NAME | capacity | crash | report | doctor | status | resume | stop | clean"
	@echo "     [SYSTEMS=a,b] [INVENTORY=file] [WORKDIR=dir] [ARGS='more options']"

demo: $(SETUP)
	@$(TESTBED) load 200k --then-run 400k $(options)

# A load and the run that is typed next after it are one plan. Here they become `load-1m+10k`.
space := $(subst ,, )
plans := $(filter load-%,$(subst $(space)run-,+,$(strip $(MAKECMDGOALS))))
run_of = $(word 2,$(subst +, ,$1))
planned_runs := $(foreach plan,$(plans),$(call run_of,$(plan)))

load-%: $(SETUP) always
	@$(TESTBED) load $* $(addprefix --then-run ,$(call run_of,$(filter $@+%,$(plans)))) $(options)

run-%: $(SETUP) always
	@$(if $(filter $*,$(planned_runs)),:,$(TESTBED) run $* $(options))

study-%: $(SETUP) always
	@$(TESTBED) study $* $(options)

capacity crash: $(SETUP)
	@$(TESTBED) $@ $(options)

report: $(SETUP)
	@$(TESTBED) report "$$testbed_make_results" $(ARGS)

doctor: $(SETUP)
	@$(TESTBED) doctor $(options)

# A variable that was typed is passed on even if it is empty, so that the command refuses it and does not remove all.
typed = $(if $(filter command,$(origin $1)),$2 "$$testbed_make_$3")
clean: $(SETUP)
	@$(TESTBED) clean $(call typed,RESULTS,--results,results) $(call typed,SYSTEMS,--systems,systems) \
		$(call typed,WORKDIR,--workdir,workdir) $(options)

status resume stop: $(SETUP)
	@$(TESTBED) $@ $(hosts) $(ARGS)

cloud-up cloud-down: $(SETUP)
	@$(TESTBED) $(subst -, ,$@) $(ARGS)
