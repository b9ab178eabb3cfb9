packages:
  - mocha@12.0.3
version: 12.0.3
runs:
  passing:
    exitCode: 0
    reports:
      junit.xml: |
        <testsuite name="Mocha Tests" tests="3" failures="0" errors="0" skipped="0">
        <testcase classname="cart" name="adds" file="/the/project/test/cart.test.js"/>
        <testcase classname="cart" name="rounds to $5" file="/the/project/test/cart.test.js"/>
        <testcase classname="tax" name="is added" file="/the/project/test/tax.test.js"/>
        </testsuite>
  failing:
    exitCode: 1
    reports:
      junit.xml: |
        <testsuite name="Mocha Tests" tests="3" failures="0" errors="1" skipped="0">
        <testcase classname="cart" name="adds" file="/the/project/test/cart.test.js"/>
        <testcase classname="cart" name="rounds to $5" file="/the/project/test/cart.test.js"><failure>the total is off
        Error: the total is off
            at Context.&#x3C;anonymous&#x3E; (test/cart.test.js:8:24)
            at process.processImmediate (node:internal/timers:483:21)</failure></testcase>
        <testcase classname="tax" name="is added" file="/the/project/test/tax.test.js"/>
        </testsuite>
  test deleted:
    exitCode: 0
    reports:
      junit.xml: |
        <testsuite name="Mocha Tests" tests="2" failures="0" errors="0" skipped="0">
        <testcase classname="cart" name="adds" file="/the/project/test/cart.test.js"/>
        <testcase classname="tax" name="is added" file="/the/project/test/tax.test.js"/>
        </testsuite>
  test disabled:
    exitCode: 0
    reports:
      junit.xml: |
        <testsuite name="Mocha Tests" tests="3" failures="0" errors="0" skipped="1">
        <testcase classname="cart" name="adds" file="/the/project/test/cart.test.js"/>
        <testcase classname="cart" name="rounds to $5" file="/the/project/test/cart.test.js"><skipped/></testcase>
        <testcase classname="tax" name="is added" file="/the/project/test/tax.test.js"/>
        </testsuite>
  flaky:
    exitCode: 0
    reports:
      junit.xml: |
        <testsuite name="Mocha Tests" tests="3" failures="0" errors="0" skipped="0">
        <testcase classname="cart" name="adds" file="/the/project/test/cart.test.js"/>
        <testcase classname="cart" name="rounds to $5" file="/the/project/test/cart.test.js"/>
        <testcase classname="tax" name="is added" file="/the/project/test/tax.test.js"/>
        </testsuite>
  failing every retry:
    exitCode: 1
    reports:
      junit.xml: |
        <testsuite name="Mocha Tests" tests="3" failures="0" errors="1" skipped="0">
        <testcase classname="cart" name="adds" file="/the/project/test/cart.test.js"/>
        <testcase classname="cart" name="rounds to $5" file="/the/project/test/cart.test.js"><failure>the total is off
        Error: the total is off
            at Context.&#x3C;anonymous&#x3E; (test/cart.test.js:8:24)
            at process.processImmediate (node:internal/timers:483:21)</failure></testcase>
        <testcase classname="tax" name="is added" file="/the/project/test/tax.test.js"/>
        </testsuite>
  module missing:
    exitCode: 1
    reports: {}
  module missing and failing:
    exitCode: 1
    reports: {}
  file deleted:
    exitCode: 0
    reports:
      junit.xml: |
        <testsuite name="Mocha Tests" tests="2" failures="0" errors="0" skipped="0">
        <testcase classname="cart" name="adds" file="/the/project/test/cart.test.js"/>
        <testcase classname="cart" name="rounds to $5" file="/the/project/test/cart.test.js"/>
        </testsuite>
  file emptied:
    exitCode: 0
    reports:
      junit.xml: |
        <testsuite name="Mocha Tests" tests="2" failures="0" errors="0" skipped="0">
        <testcase classname="cart" name="adds" file="/the/project/test/cart.test.js"/>
        <testcase classname="cart" name="rounds to $5" file="/the/project/test/cart.test.js"/>
        </testsuite>
  setup failing:
    exitCode: 1
    reports:
      junit.xml: |
        <testsuite name="Mocha Tests" tests="2" failures="0" errors="1" skipped="-1">
        <testcase classname="cart" name="adds" file="/the/project/test/cart.test.js"/>
        <testcase classname="cart" name="rounds to $5" file="/the/project/test/cart.test.js"/>
        <testcase classname="tax" name="&#x22;before all&#x22; hook for &#x22;is added&#x22;" file="/the/project/test/tax.test.js"><failure>no database
        Error: no database
            at Context.&#x3C;anonymous&#x3E; (test/tax.test.js:4:24)
            at process.processImmediate (node:internal/timers:483:21)</failure></testcase>
        </testsuite>
  teardown failing:
    exitCode: 1
    reports:
      junit.xml: |
        <testsuite name="Mocha Tests" tests="3" failures="0" errors="1" skipped="-1">
        <testcase classname="cart" name="adds" file="/the/project/test/cart.test.js"/>
        <testcase classname="cart" name="rounds to $5" file="/the/project/test/cart.test.js"/>
        <testcase classname="tax" name="is added" file="/the/project/test/tax.test.js"/>
        <testcase classname="tax" name="&#x22;after all&#x22; hook for &#x22;is added&#x22;" file="/the/project/test/tax.test.js"><failure>no database
        Error: no database
            at Context.&#x3C;anonymous&#x3E; (test/tax.test.js:4:23)
            at process.processImmediate (node:internal/timers:483:21)</failure></testcase>
        </testsuite>
