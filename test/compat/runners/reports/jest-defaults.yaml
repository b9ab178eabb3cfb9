packages:
  - jest@30.5.2
  - jest-junit@17.0.0
version: 30.5.2
runs:
  passing:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="3" failures="0" errors="0">
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added">
            </testcase>
          </testsuite>
        </testsuites>
  failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="3" failures="1" errors="0">
          <testsuite name="cart" errors="0" failures="1" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
              <failure>Error: the total is off
            at Object.&lt;anonymous&gt; (/the/project/test/cart.test.js:8:24)
            at Promise.finally.completed (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
            at new Promise (&lt;anonymous&gt;)
            at callAsyncCircusFn (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
            at runTest (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-runner/build/index.js:315:7)</failure>
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added">
            </testcase>
          </testsuite>
        </testsuites>
  test deleted:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="2" failures="0" errors="0">
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added">
            </testcase>
          </testsuite>
        </testsuites>
  test disabled:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="3" failures="0" errors="0">
          <testsuite name="cart" errors="0" failures="0" skipped="1" tests="2">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
              <skipped/>
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added">
            </testcase>
          </testsuite>
        </testsuites>
  test made a todo:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="2" failures="0" errors="0">
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added">
            </testcase>
          </testsuite>
        </testsuites>
  flaky:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="3" failures="0" errors="0">
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added">
            </testcase>
          </testsuite>
        </testsuites>
  failing every retry:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="3" failures="1" errors="0">
          <testsuite name="cart" errors="0" failures="1" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
              <failure>Error: the total is off
            at Object.&lt;anonymous&gt; (/the/project/test/cart.test.js:8:24)
            at Promise.finally.completed (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
            at new Promise (&lt;anonymous&gt;)
            at callAsyncCircusFn (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
            at runTest (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-runner/build/index.js:315:7)</failure>
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added">
            </testcase>
          </testsuite>
        </testsuites>
  module missing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="2" failures="0" errors="0">
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
            </testcase>
          </testsuite>
        </testsuites>
  module missing and failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="2" failures="1" errors="0">
          <testsuite name="cart" errors="0" failures="1" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
              <failure>Error: the total is off
            at Object.&lt;anonymous&gt; (/the/project/test/cart.test.js:8:24)
            at Promise.finally.completed (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
            at new Promise (&lt;anonymous&gt;)
            at callAsyncCircusFn (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
            at runTest (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-runner/build/index.js:315:7)</failure>
            </testcase>
          </testsuite>
        </testsuites>
  file deleted:
    exitCode: 0
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="2" failures="0" errors="0">
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
            </testcase>
          </testsuite>
        </testsuites>
  setup failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="3" failures="1" errors="0">
          <testsuite name="tax" errors="0" failures="1" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added">
              <failure>Error: no database
            at Object.&lt;anonymous&gt; (/the/project/test/tax.test.js:4:27)
            at Promise.finally.completed (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
            at new Promise (&lt;anonymous&gt;)
            at callAsyncCircusFn (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
            at runTest (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-runner/build/index.js:315:7)</failure>
            </testcase>
          </testsuite>
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
            </testcase>
          </testsuite>
        </testsuites>
  teardown failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="3" failures="0" errors="0">
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added">
            </testcase>
            <testcase classname=" Test execution failure: could be caused by test hooks like &apos;afterAll&apos;." name=" Test execution failure: could be caused by test hooks like &apos;afterAll&apos;.">
              <failure>{&quot;message&quot;:&quot;&quot;,&quot;stack&quot;:&quot;Error: no database\n    at Object.&lt;anonymous&gt; (/the/project/test/tax.test.js:4:26)\n    at new Promise (&lt;anonymous&gt;)&quot;}</failure>
            </testcase>
          </testsuite>
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds">
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5">
            </testcase>
          </testsuite>
        </testsuites>
