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
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added" file="test/tax.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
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
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <failure>Error: the total is off
            at Object.&lt;anonymous&gt; (/the/project/test/cart.test.js:8:24)
            at Promise.finally.completed (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
            at new Promise (&lt;anonymous&gt;)
            at callAsyncCircusFn (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
            at runTest (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-runner/build/index.js:315:7)</failure>
              <properties>
                <property name="jest.status" value="failed"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added" file="test/tax.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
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
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added" file="test/tax.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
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
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <skipped/>
              <properties>
                <property name="jest.status" value="pending"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added" file="test/tax.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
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
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="todo"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added" file="test/tax.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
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
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added" file="test/tax.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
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
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <failure>Error: the total is off
            at Object.&lt;anonymous&gt; (/the/project/test/cart.test.js:8:24)
            at Promise.finally.completed (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
            at new Promise (&lt;anonymous&gt;)
            at callAsyncCircusFn (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
            at runTest (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-runner/build/index.js:315:7)</failure>
              <properties>
                <property name="jest.status" value="failed"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="tax" errors="0" failures="0" skipped="0" tests="1">
            <testcase classname="tax is added" name="tax is added" file="test/tax.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
          </testsuite>
        </testsuites>
  module missing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="2" failures="0" errors="1">
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="test/tax.test.js" errors="1" failures="0" skipped="0" tests="0">
            <testcase classname="Test suite failed to run" name="test/tax.test.js" file="test/tax.test.js">
              <error>  ● Test suite failed to run

            Cannot find module &apos;../rate.js&apos; from &apos;test/tax.test.js&apos;

              1 |
            &gt; 2 | require(&apos;../rate.js&apos;);
                | ^
              3 | describe(&apos;tax&apos;, () =&gt; {
              4 |   
              5 |   it(&apos;is added&apos;, () =&gt; {});

              at Resolver._throwModNotFoundError (../../../tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-resolve/build/index.js:1031:11)
              at Object.require (test/tax.test.js:2:1)
        </error>
              <properties>
                <property name="jest.status" value="error"/>
              </properties>
            </testcase>
            <testcase classname="Test suite failed to run" name="test/tax.test.js" file="test/tax.test.js">
              <failure>{&quot;code&quot;:&quot;MODULE_NOT_FOUND&quot;,&quot;hint&quot;:&quot;&quot;,&quot;requireStack&quot;:[&quot;/the/project/test/tax.test.js&quot;],&quot;siblingWithSimilarExtensionFound&quot;:false,&quot;moduleName&quot;:&quot;../rate.js&quot;,&quot;_originalMessage&quot;:&quot;Cannot find module &apos;../rate.js&apos; from &apos;test/tax.test.js&apos;&quot;}</failure>
              <properties>
                <property name="jest.status" value="failed"/>
              </properties>
            </testcase>
          </testsuite>
        </testsuites>
  module missing and failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="jest tests" tests="2" failures="1" errors="1">
          <testsuite name="test/tax.test.js" errors="1" failures="0" skipped="0" tests="0">
            <testcase classname="Test suite failed to run" name="test/tax.test.js" file="test/tax.test.js">
              <error>  ● Test suite failed to run

            Cannot find module &apos;../rate.js&apos; from &apos;test/tax.test.js&apos;

              1 |
            &gt; 2 | require(&apos;../rate.js&apos;);
                | ^
              3 | describe(&apos;tax&apos;, () =&gt; {
              4 |   
              5 |   it(&apos;is added&apos;, () =&gt; {});

              at Resolver._throwModNotFoundError (../../../tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-resolve/build/index.js:1031:11)
              at Object.require (test/tax.test.js:2:1)
        </error>
              <properties>
                <property name="jest.status" value="error"/>
              </properties>
            </testcase>
            <testcase classname="Test suite failed to run" name="test/tax.test.js" file="test/tax.test.js">
              <failure>{&quot;code&quot;:&quot;MODULE_NOT_FOUND&quot;,&quot;hint&quot;:&quot;&quot;,&quot;requireStack&quot;:[&quot;/the/project/test/tax.test.js&quot;],&quot;siblingWithSimilarExtensionFound&quot;:false,&quot;moduleName&quot;:&quot;../rate.js&quot;,&quot;_originalMessage&quot;:&quot;Cannot find module &apos;../rate.js&apos; from &apos;test/tax.test.js&apos;&quot;}</failure>
              <properties>
                <property name="jest.status" value="failed"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="cart" errors="0" failures="1" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <failure>Error: the total is off
            at Object.&lt;anonymous&gt; (/the/project/test/cart.test.js:8:24)
            at Promise.finally.completed (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
            at new Promise (&lt;anonymous&gt;)
            at callAsyncCircusFn (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
            at runTest (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-runner/build/index.js:315:7)</failure>
              <properties>
                <property name="jest.status" value="failed"/>
              </properties>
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
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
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
            <testcase classname="tax is added" name="tax is added" file="test/tax.test.js">
              <failure>Error: no database
            at Object.&lt;anonymous&gt; (/the/project/test/tax.test.js:4:27)
            at Promise.finally.completed (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
            at new Promise (&lt;anonymous&gt;)
            at callAsyncCircusFn (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
            at runTest (/tools/jest-30.5.2_jest-junit-17.0.0/node_modules/jest-runner/build/index.js:315:7)</failure>
              <properties>
                <property name="jest.status" value="failed"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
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
            <testcase classname="tax is added" name="tax is added" file="test/tax.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname=" Test execution failure: could be caused by test hooks like &apos;afterAll&apos;." name=" Test execution failure: could be caused by test hooks like &apos;afterAll&apos;." file="test/tax.test.js">
              <failure>{&quot;message&quot;:&quot;&quot;,&quot;stack&quot;:&quot;Error: no database\n    at Object.&lt;anonymous&gt; (/the/project/test/tax.test.js:4:26)\n    at new Promise (&lt;anonymous&gt;)&quot;}</failure>
              <properties>
                <property name="jest.status" value="failed"/>
              </properties>
            </testcase>
          </testsuite>
          <testsuite name="cart" errors="0" failures="0" skipped="0" tests="2">
            <testcase classname="cart adds" name="cart adds" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
            <testcase classname="cart rounds to $5" name="cart rounds to $5" file="test/cart.test.js">
              <properties>
                <property name="jest.status" value="passed"/>
              </properties>
            </testcase>
          </testsuite>
        </testsuites>
