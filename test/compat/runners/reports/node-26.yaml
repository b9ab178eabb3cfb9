packages:
  - nodejs=26
version: v26.10.0
runs:
  passing:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="2" failures="0" skipped="0">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        		<testcase name="rounds to $5" classname="cart" file="/the/project/test/cart.test.js"/>
        	</testsuite>
        	<testsuite name="tax" disabled="0" errors="0" tests="1" failures="0" skipped="0">
        		<testcase name="is added" classname="tax" file="/the/project/test/tax.test.js"/>
        	</testsuite>
        	<!-- tests 3 -->
        	<!-- suites 2 -->
        	<!-- pass 3 -->
        	<!-- fail 0 -->
        	<!-- cancelled 0 -->
        	<!-- skipped 0 -->
        	<!-- todo 0 -->
        	<!-- duration_ms 0 -->
        </testsuites>
  failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="2" failures="1" skipped="0">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        		<testcase name="rounds to $5" classname="cart" file="/the/project/test/cart.test.js" failure="the total is off">
        			<failure type="testCodeFailure" message="the total is off">
        Error [ERR_TEST_FAILURE]: the total is off
            at async Promise.all (index 0) {
          code: 'ERR_TEST_FAILURE',
          failureType: 'testCodeFailure',
          cause: Error: the total is off
              at TestContext.&lt;anonymous> (/the/project/test/cart.test.js:8:24)
              at Test.runInAsyncScope (node:async_hooks:226:14)
              at async Promise.all (index 0)
              at async Suite.run (node:internal/test_runner/test:1905:7)
        }
        			</failure>
        		</testcase>
        	</testsuite>
        	<testsuite name="tax" disabled="0" errors="0" tests="1" failures="0" skipped="0">
        		<testcase name="is added" classname="tax" file="/the/project/test/tax.test.js"/>
        	</testsuite>
        	<!-- tests 3 -->
        	<!-- suites 2 -->
        	<!-- pass 2 -->
        	<!-- fail 1 -->
        	<!-- cancelled 0 -->
        	<!-- skipped 0 -->
        	<!-- todo 0 -->
        	<!-- duration_ms 0 -->
        </testsuites>
  test deleted:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="1" failures="0" skipped="0">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        	</testsuite>
        	<testsuite name="tax" disabled="0" errors="0" tests="1" failures="0" skipped="0">
        		<testcase name="is added" classname="tax" file="/the/project/test/tax.test.js"/>
        	</testsuite>
        	<!-- tests 2 -->
        	<!-- suites 2 -->
        	<!-- pass 2 -->
        	<!-- fail 0 -->
        	<!-- cancelled 0 -->
        	<!-- skipped 0 -->
        	<!-- todo 0 -->
        	<!-- duration_ms 0 -->
        </testsuites>
  test disabled:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="2" failures="0" skipped="1">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        		<testcase name="rounds to $5" classname="cart" file="/the/project/test/cart.test.js">
        			<skipped type="skipped" message="true"/>
        		</testcase>
        	</testsuite>
        	<testsuite name="tax" disabled="0" errors="0" tests="1" failures="0" skipped="0">
        		<testcase name="is added" classname="tax" file="/the/project/test/tax.test.js"/>
        	</testsuite>
        	<!-- tests 3 -->
        	<!-- suites 2 -->
        	<!-- pass 2 -->
        	<!-- fail 0 -->
        	<!-- cancelled 0 -->
        	<!-- skipped 1 -->
        	<!-- todo 0 -->
        	<!-- duration_ms 0 -->
        </testsuites>
  test made a todo:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="2" failures="0" skipped="1">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        		<testcase name="rounds to $5" classname="cart" file="/the/project/test/cart.test.js">
        			<skipped type="todo" message="true"/>
        		</testcase>
        	</testsuite>
        	<testsuite name="tax" disabled="0" errors="0" tests="1" failures="0" skipped="0">
        		<testcase name="is added" classname="tax" file="/the/project/test/tax.test.js"/>
        	</testsuite>
        	<!-- tests 3 -->
        	<!-- suites 2 -->
        	<!-- pass 2 -->
        	<!-- fail 0 -->
        	<!-- cancelled 0 -->
        	<!-- skipped 0 -->
        	<!-- todo 1 -->
        	<!-- duration_ms 0 -->
        </testsuites>
  module missing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="2" failures="0" skipped="0">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        		<testcase name="rounds to $5" classname="cart" file="/the/project/test/cart.test.js"/>
        	</testsuite>
        	<testcase name="test/tax.test.js" classname="test" file="/the/project/test/tax.test.js" failure="test failed">
        		<failure type="testCodeFailure" message="test failed">
        [Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
        		</failure>
        	</testcase>
        	<!-- tests 3 -->
        	<!-- suites 1 -->
        	<!-- pass 2 -->
        	<!-- fail 1 -->
        	<!-- cancelled 0 -->
        	<!-- skipped 0 -->
        	<!-- todo 0 -->
        	<!-- duration_ms 0 -->
        </testsuites>
  module missing and failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="2" failures="1" skipped="0">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        		<testcase name="rounds to $5" classname="cart" file="/the/project/test/cart.test.js" failure="the total is off">
        			<failure type="testCodeFailure" message="the total is off">
        Error [ERR_TEST_FAILURE]: the total is off
            at async Promise.all (index 0) {
          code: 'ERR_TEST_FAILURE',
          failureType: 'testCodeFailure',
          cause: Error: the total is off
              at TestContext.&lt;anonymous> (/the/project/test/cart.test.js:8:24)
              at Test.runInAsyncScope (node:async_hooks:226:14)
              at async Promise.all (index 0)
              at async Suite.run (node:internal/test_runner/test:1905:7)
        }
        			</failure>
        		</testcase>
        	</testsuite>
        	<testcase name="test/tax.test.js" classname="test" file="/the/project/test/tax.test.js" failure="test failed">
        		<failure type="testCodeFailure" message="test failed">
        [Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
        		</failure>
        	</testcase>
        	<!-- tests 3 -->
        	<!-- suites 1 -->
        	<!-- pass 1 -->
        	<!-- fail 2 -->
        	<!-- cancelled 0 -->
        	<!-- skipped 0 -->
        	<!-- todo 0 -->
        	<!-- duration_ms 0 -->
        </testsuites>
  file deleted:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="2" failures="0" skipped="0">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        		<testcase name="rounds to $5" classname="cart" file="/the/project/test/cart.test.js"/>
        	</testsuite>
        	<!-- tests 2 -->
        	<!-- suites 1 -->
        	<!-- pass 2 -->
        	<!-- fail 0 -->
        	<!-- cancelled 0 -->
        	<!-- skipped 0 -->
        	<!-- todo 0 -->
        	<!-- duration_ms 0 -->
        </testsuites>
  file emptied:
    exitCode: 0
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="2" failures="0" skipped="0">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        		<testcase name="rounds to $5" classname="cart" file="/the/project/test/cart.test.js"/>
        	</testsuite>
        	<testcase name="test/tax.test.js" classname="test" file="/the/project/test/tax.test.js"/>
        	<!-- tests 3 -->
        	<!-- suites 1 -->
        	<!-- pass 3 -->
        	<!-- fail 0 -->
        	<!-- cancelled 0 -->
        	<!-- skipped 0 -->
        	<!-- todo 0 -->
        	<!-- duration_ms 0 -->
        </testsuites>
  setup failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="2" failures="0" skipped="0">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        		<testcase name="rounds to $5" classname="cart" file="/the/project/test/cart.test.js"/>
        	</testsuite>
        	<testsuite name="tax" disabled="0" errors="0" tests="1" failures="1" skipped="0">
        		<testcase name="is added" classname="tax" file="/the/project/test/tax.test.js" failure="test did not finish before its parent and was cancelled">
        			<failure type="cancelledByParent" message="test did not finish before its parent and was cancelled">
        [Error [ERR_TEST_FAILURE]: test did not finish before its parent and was cancelled] { code: 'ERR_TEST_FAILURE', failureType: 'cancelledByParent', cause: 'test did not finish before its parent and was cancelled' }
        			</failure>
        		</testcase>
        	</testsuite>
        	<!-- tests 3 -->
        	<!-- suites 2 -->
        	<!-- pass 2 -->
        	<!-- fail 0 -->
        	<!-- cancelled 1 -->
        	<!-- skipped 0 -->
        	<!-- todo 0 -->
        	<!-- duration_ms 0 -->
        </testsuites>
  teardown failing:
    exitCode: 1
    reports:
      junit.xml: |
        <?xml version="1.0" encoding="utf-8"?>
        <testsuites>
        	<testsuite name="cart" disabled="0" errors="0" tests="2" failures="0" skipped="0">
        		<testcase name="adds" classname="cart" file="/the/project/test/cart.test.js"/>
        		<testcase name="rounds to $5" classname="cart" file="/the/project/test/cart.test.js"/>
        	</testsuite>
        	<testsuite name="tax" disabled="0" errors="0" tests="1" failures="0" skipped="0">
        		<testcase name="is added" classname="tax" file="/the/project/test/tax.test.js"/>
        	</testsuite>
        	<!-- tests 3 -->
        	<!-- suites 2 -->
        	<!-- pass 3 -->
        	<!-- fail 0 -->
        	<!-- cancelled 0 -->
        	<!-- skipped 0 -->
        	<!-- todo 0 -->
        	<!-- duration_ms 0 -->
        </testsuites>
