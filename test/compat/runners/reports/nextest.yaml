packages:
  - rust=1.96.0
  - cargo-nextest=0.9.132
version: cargo 1.96.0 (30a34c682 2026-05-25)
runs:
  passing:
    exitCode: 0
    reports:
      target/nextest/default/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="nextest-run" tests="3" failures="0" errors="0">
            <testsuite name="shop::cart" tests="2" disabled="0" errors="0" failures="0">
                <testcase name="rounds" classname="shop::cart">
                </testcase>
                <testcase name="adds" classname="shop::cart">
                </testcase>
            </testsuite>
            <testsuite name="shop::tax" tests="1" disabled="0" errors="0" failures="0">
                <testcase name="is_added" classname="shop::tax">
                </testcase>
            </testsuite>
        </testsuites>
  failing:
    exitCode: 100
    reports:
      target/nextest/default/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="nextest-run" tests="3" failures="1" errors="0">
            <testsuite name="shop::cart" tests="2" disabled="0" errors="0" failures="1">
                <testcase name="adds" classname="shop::cart">
                </testcase>
                <testcase name="rounds" classname="shop::cart">
                    <failure message="thread &apos;rounds&apos; (22871) panicked at tests/cart.rs:3:23" type="test failure with exit code 101">thread &apos;rounds&apos; (22871) panicked at tests/cart.rs:3:23:
        the total is off
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
                    <system-out>
        running 1 test
        test rounds ... FAILED

        failures:

        failures:
            rounds

        test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.01s

        </system-out>
                    <system-err>
        thread &apos;rounds&apos; (22871) panicked at tests/cart.rs:3:23:
        the total is off
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
        </system-err>
                </testcase>
            </testsuite>
            <testsuite name="shop::tax" tests="1" disabled="0" errors="0" failures="0">
                <testcase name="is_added" classname="shop::tax">
                </testcase>
            </testsuite>
        </testsuites>
  test deleted:
    exitCode: 0
    reports:
      target/nextest/default/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="nextest-run" tests="2" failures="0" errors="0">
            <testsuite name="shop::cart" tests="1" disabled="0" errors="0" failures="0">
                <testcase name="adds" classname="shop::cart">
                </testcase>
            </testsuite>
            <testsuite name="shop::tax" tests="1" disabled="0" errors="0" failures="0">
                <testcase name="is_added" classname="shop::tax">
                </testcase>
            </testsuite>
        </testsuites>
  test disabled:
    exitCode: 0
    reports:
      target/nextest/default/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="nextest-run" tests="2" failures="0" errors="0">
            <testsuite name="shop::cart" tests="1" disabled="0" errors="0" failures="0">
                <testcase name="adds" classname="shop::cart">
                </testcase>
            </testsuite>
            <testsuite name="shop::tax" tests="1" disabled="0" errors="0" failures="0">
                <testcase name="is_added" classname="shop::tax">
                </testcase>
            </testsuite>
        </testsuites>
  flaky:
    exitCode: 0
    reports:
      target/nextest/default/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="nextest-run" tests="3" failures="0" errors="0">
            <testsuite name="shop::cart" tests="2" disabled="0" errors="0" failures="0">
                <testcase name="adds" classname="shop::cart">
                </testcase>
                <testcase name="rounds" classname="shop::cart">
                    <flakyFailure message="thread &apos;rounds&apos; (23238) panicked at tests/cart.rs:3:23" type="test failure with exit code 101">thread &apos;rounds&apos; (23238) panicked at tests/cart.rs:3:23:
        the total is off
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                        <system-out>
        running 1 test
        test rounds ... FAILED

        failures:

        failures:
            rounds

        test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.00s

        </system-out>
                        <system-err>
        thread &apos;rounds&apos; (23238) panicked at tests/cart.rs:3:23:
        the total is off
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
        </system-err>
                    </flakyFailure>
                </testcase>
            </testsuite>
            <testsuite name="shop::tax" tests="1" disabled="0" errors="0" failures="0">
                <testcase name="is_added" classname="shop::tax">
                </testcase>
            </testsuite>
        </testsuites>
  failing every retry:
    exitCode: 100
    reports:
      target/nextest/default/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="nextest-run" tests="3" failures="1" errors="0">
            <testsuite name="shop::cart" tests="2" disabled="0" errors="0" failures="1">
                <testcase name="adds" classname="shop::cart">
                </testcase>
                <testcase name="rounds" classname="shop::cart">
                    <failure message="thread &apos;rounds&apos; (23375) panicked at tests/cart.rs:3:23" type="test failure with exit code 101">thread &apos;rounds&apos; (23375) panicked at tests/cart.rs:3:23:
        the total is off
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
                    <rerunFailure message="thread &apos;rounds&apos; (23379) panicked at tests/cart.rs:3:23" type="test failure with exit code 101">thread &apos;rounds&apos; (23379) panicked at tests/cart.rs:3:23:
        the total is off
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                        <system-out>
        running 1 test
        test rounds ... FAILED

        failures:

        failures:
            rounds

        test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.01s

        </system-out>
                        <system-err>
        thread &apos;rounds&apos; (23379) panicked at tests/cart.rs:3:23:
        the total is off
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
        </system-err>
                    </rerunFailure>
                    <rerunFailure message="thread &apos;rounds&apos; (23382) panicked at tests/cart.rs:3:23" type="test failure with exit code 101">thread &apos;rounds&apos; (23382) panicked at tests/cart.rs:3:23:
        the total is off
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                        <system-out>
        running 1 test
        test rounds ... FAILED

        failures:

        failures:
            rounds

        test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.00s

        </system-out>
                        <system-err>
        thread &apos;rounds&apos; (23382) panicked at tests/cart.rs:3:23:
        the total is off
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
        </system-err>
                    </rerunFailure>
                    <system-out>
        running 1 test
        test rounds ... FAILED

        failures:

        failures:
            rounds

        test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.01s

        </system-out>
                    <system-err>
        thread &apos;rounds&apos; (23375) panicked at tests/cart.rs:3:23:
        the total is off
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
        </system-err>
                </testcase>
            </testsuite>
            <testsuite name="shop::tax" tests="1" disabled="0" errors="0" failures="0">
                <testcase name="is_added" classname="shop::tax">
                </testcase>
            </testsuite>
        </testsuites>
  module missing:
    exitCode: 101
    reports: {}
  module missing and failing:
    exitCode: 101
    reports: {}
  file deleted:
    exitCode: 0
    reports:
      target/nextest/default/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="nextest-run" tests="2" failures="0" errors="0">
            <testsuite name="shop::cart" tests="2" disabled="0" errors="0" failures="0">
                <testcase name="adds" classname="shop::cart">
                </testcase>
                <testcase name="rounds" classname="shop::cart">
                </testcase>
            </testsuite>
        </testsuites>
  file emptied:
    exitCode: 0
    reports:
      target/nextest/default/junit.xml: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="nextest-run" tests="2" failures="0" errors="0">
            <testsuite name="shop::cart" tests="2" disabled="0" errors="0" failures="0">
                <testcase name="rounds" classname="shop::cart">
                </testcase>
                <testcase name="adds" classname="shop::cart">
                </testcase>
            </testsuite>
        </testsuites>
