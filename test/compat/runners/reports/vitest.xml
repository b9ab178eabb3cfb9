<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="6" failures="2" errors="0" time="0.036232163">
    <testsuite name="broken.test.js" timestamp="2026-12-25T15:17:19.812Z" hostname="vm" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="broken.test.js" name="broken.test.js" time="0">
            <failure message="Cannot find module &apos;./nothing.js&apos; imported from broken.test.js" type="Error">
Error: Cannot find module &apos;./nothing.js&apos; imported from broken.test.js
 ❯ broken.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="cart.test.js" timestamp="2026-12-25T15:17:19.835Z" hostname="vm" tests="5" failures="1" errors="0" skipped="2" time="0.036232163">
        <testcase classname="cart.test.js" name="cart &gt; adds" time="0.011778437">
            <system-out>
&lt;failure/&gt;

            </system-out>
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; rounds" time="0.019021216">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ cart.test.js:1:104
            </failure>
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; discounts" time="0">
            <skipped/>
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; ships" time="0">
            <skipped/>
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; a&lt;b &amp; &quot;c&quot; größe" time="0.00027218">
        </testcase>
    </testsuite>
</testsuites>
