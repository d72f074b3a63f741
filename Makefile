.PHONY: all proof test clean
CONFIGURE = cmake --preset default --log-level=WARNING $(CMAKE_FLAGS)

all:
	@.ci/install build
	@$(CONFIGURE) >/dev/null
	@cmake --build build --target quotasim recoveryd

proof: all
	@build/bin/quotasim compare --out build/proof

test:
	@.ci/install build test
	@$(CONFIGURE) -DQUOTASIM_TESTS=ON >/dev/null
	@cmake --build build
	@ctest --test-dir build --parallel $$(nproc) --progress --output-on-failure --no-tests=error

clean:
	rm -rf build
