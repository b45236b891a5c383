# List the recipes
default:
    @just --list

# Run the tests; they need only Rust and git
test:
    cargo test --workspace

# Check formatting and lints
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets --locked -- -D warnings

# Rebuild the committed .wasm files: all, or the named guests'
guests *names:
    tools/build-guests {{ names }}

# Drive the real Claude Code, Kimi Code and Grok against a mock model
e2e:
    tools/install-clients
    cargo test --workspace --test e2e -- --ignored

# Run the long form of the fault tests
stress:
    SVS_STRESS=long cargo test --workspace --test cli stress -- --nocapture

# Time the hook beside /bin/cat, ralon and hcom: all rows, or those that match
[positional-arguments]
bench *filters:
    tools/bench "$@"

# List the functions that common events run, for the linker to put side by side
order:
    tools/order-functions

# Make the release archive, with completions, in target/dist
dist:
    tools/dist

# Run all that CI runs
ci:
    bash .ci/run
