.PHONY: all recoveryd proof test test-real test-install gate bench package fuzz mutants clean
CONFIGURE = cmake --preset default --log-level=WARNING $(CMAKE_FLAGS)
FOR = 10m
# A sweep of the whole catalogue takes minutes. These hold each route, the reply and each kind of stream error.
SWEEP = relay/stream-quota/error-event relay/stream-quota/split-crlf relay/refusal/plan-limit \
        worker/antigravity-quota/recovers worker/antigravity-quota/tool-ran worker/app/recovers \
        worker/codex-quota/pinned worker/metadata/repaired worker/whole-chain/first-key-runs-out

all: TARGETS = quotasim recoveryd
recoveryd: TARGETS = recoveryd
all recoveryd:
	@.ci/install build
	@$(CONFIGURE) >/dev/null
	@cmake --build build --target $(TARGETS)

proof: all
	@build/bin/quotasim compare --out build/proof

test:
	@.ci/install build test
	@$(CONFIGURE) -DQUOTASIM_TESTS=ON >/dev/null
	@cmake --build build
	@ctest --test-dir build --parallel $$((2 * $$(nproc))) --progress --output-on-failure --no-tests=error

test-real: all node_modules
	@.ci/install real
	@conformance/real/run $(ONLY)

node_modules: package-lock.json
	@npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

gate: proof
	@build/bin/quotasim run --seed 2 --out build/gate/catalogue
	@build/bin/quotasim sweep $(SWEEP) --out build/gate/sweep
	@build/bin/quotasim explore --runs 10000 --out build/gate/explore

bench:
	@.ci/install build bench
	@$(CONFIGURE) -DQUOTASIM_BENCHMARKS=ON >/dev/null
	@cmake --build build --target quotasim-bench
	@build/bin/quotasim-bench $(if $(ONLY),--benchmark_filter='$(ONLY)')

package: all
	@.ci/install package
	@cmake --build build
	@cpack --config build/CPackConfig.cmake

test-install: package
	@conformance/install/run

fuzz:
	@.ci/install build fuzz
	@cmake --preset fuzz --log-level=WARNING >/dev/null
	@cmake --build build/fuzz --target fuzzers
	@conformance/fuzz/run build/fuzz $(FOR) $(ONLY)

mutants:
	@.ci/install build mutants
	@SWEEP="$(SWEEP)" conformance/mutants/run $(ONLY)

clean:
	rm -rf build
