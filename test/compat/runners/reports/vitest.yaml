packages: []
version: vitest/4.1.12 linux-x64 node-v20.20.2
runs:
  passing:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="3" failures="0" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="0" errors="0" skipped="0">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="1" failures="0" errors="0" skipped="0">
                <testcase classname="test/tax.test.js" name="tax &gt; is added">
                </testcase>
            </testsuite>
        </testsuites>
  failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="3" failures="1" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="1" errors="0" skipped="0">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                    <failure message="the total is off" type="Error">
        Error: the total is off
         ❯ test/cart.test.js:8:24
                    </failure>
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="1" failures="0" errors="0" skipped="0">
                <testcase classname="test/tax.test.js" name="tax &gt; is added">
                </testcase>
            </testsuite>
        </testsuites>
  test deleted:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="2" failures="0" errors="0">
            <testsuite name="test/cart.test.js" tests="1" failures="0" errors="0" skipped="0">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="1" failures="0" errors="0" skipped="0">
                <testcase classname="test/tax.test.js" name="tax &gt; is added">
                </testcase>
            </testsuite>
        </testsuites>
  test disabled:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="3" failures="0" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="0" errors="0" skipped="1">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                    <skipped/>
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="1" failures="0" errors="0" skipped="0">
                <testcase classname="test/tax.test.js" name="tax &gt; is added">
                </testcase>
            </testsuite>
        </testsuites>
  test made a todo:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="3" failures="0" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="0" errors="0" skipped="1">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                    <skipped/>
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="1" failures="0" errors="0" skipped="0">
                <testcase classname="test/tax.test.js" name="tax &gt; is added">
                </testcase>
            </testsuite>
        </testsuites>
  flaky:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="3" failures="0" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="0" errors="0" skipped="0">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="1" failures="0" errors="0" skipped="0">
                <testcase classname="test/tax.test.js" name="tax &gt; is added">
                </testcase>
            </testsuite>
        </testsuites>
  failing every retry:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="3" failures="1" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="1" errors="0" skipped="0">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                    <failure message="the total is off" type="Error">
        Error: the total is off
         ❯ test/cart.test.js:8:24
                    </failure>
                    <failure message="the total is off" type="Error">
        Error: the total is off
         ❯ test/cart.test.js:8:24
                    </failure>
                    <failure message="the total is off" type="Error">
        Error: the total is off
         ❯ test/cart.test.js:8:24
                    </failure>
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="1" failures="0" errors="0" skipped="0">
                <testcase classname="test/tax.test.js" name="tax &gt; is added">
                </testcase>
            </testsuite>
        </testsuites>
  module missing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="3" failures="1" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="0" errors="0" skipped="0">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="1" failures="1" errors="0" skipped="0">
                <testcase classname="test/tax.test.js" name="test/tax.test.js">
                    <failure message="Cannot find module &apos;../rate.js&apos; imported from /the/project/test/tax.test.js" type="Error">
        Error: Cannot find module &apos;../rate.js&apos; imported from /the/project/test/tax.test.js
         ❯ test/tax.test.js:2:1

        ⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
        Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
                    </failure>
                </testcase>
            </testsuite>
        </testsuites>
  module missing and failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="3" failures="2" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="1" errors="0" skipped="0">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                    <failure message="the total is off" type="Error">
        Error: the total is off
         ❯ test/cart.test.js:8:24
                    </failure>
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="1" failures="1" errors="0" skipped="0">
                <testcase classname="test/tax.test.js" name="test/tax.test.js">
                    <failure message="Cannot find module &apos;../rate.js&apos; imported from /the/project/test/tax.test.js" type="Error">
        Error: Cannot find module &apos;../rate.js&apos; imported from /the/project/test/tax.test.js
         ❯ test/tax.test.js:2:1

        ⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
        Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
                    </failure>
                </testcase>
            </testsuite>
        </testsuites>
  file deleted:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="2" failures="0" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="0" errors="0" skipped="0">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                </testcase>
            </testsuite>
        </testsuites>
  setup failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="4" failures="1" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="0" errors="0" skipped="0">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="2" failures="1" errors="0" skipped="1">
                <testcase classname="test/tax.test.js" name="tax &gt; is added">
                    <skipped/>
                </testcase>
                <testcase classname="test/tax.test.js" name="tax">
                    <failure message="no database" type="Error">
        Error: no database
         ❯ test/tax.test.js:4:27
                    </failure>
                </testcase>
            </testsuite>
        </testsuites>
  teardown failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="UTF-8" ?>
        <testsuites name="vitest tests" tests="4" failures="1" errors="0">
            <testsuite name="test/cart.test.js" tests="2" failures="0" errors="0" skipped="0">
                <testcase classname="test/cart.test.js" name="cart &gt; adds">
                </testcase>
                <testcase classname="test/cart.test.js" name="cart &gt; rounds to $5">
                </testcase>
            </testsuite>
            <testsuite name="test/tax.test.js" tests="2" failures="1" errors="0" skipped="0">
                <testcase classname="test/tax.test.js" name="tax &gt; is added">
                </testcase>
                <testcase classname="test/tax.test.js" name="tax">
                    <failure message="no database" type="Error">
        Error: no database
         ❯ test/tax.test.js:4:26
                    </failure>
                </testcase>
            </testsuite>
        </testsuites>
