packages:
  - pytest=9.1.1
  - pytest-rerunfailures=16.6.1
version: pytest 9.1.1
runs:
  passing:
    exitCode: 0
    reports:
      junit.xml: <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="0" skipped="0" tests="3"><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds" /><testcase classname="tests.test_tax" name="test_is_added" /></testsuite></testsuites>
  failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="0" tests="3"><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds"><failure message="AssertionError: the total is off&#10;assert 4 == 5">def test_rounds():
        &gt;       assert 4 == 5, "the total is off"
        E       AssertionError: the total is off
        E       assert 4 == 5

        tests/test_cart.py:6: AssertionError</failure></testcase><testcase classname="tests.test_tax" name="test_is_added" /></testsuite></testsuites>
  test deleted:
    exitCode: 0
    reports:
      junit.xml: <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="0" skipped="0" tests="2"><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_tax" name="test_is_added" /></testsuite></testsuites>
  test disabled:
    exitCode: 0
    reports:
      junit.xml: '<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="0" skipped="1" tests="3"><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds"><skipped type="pytest.skip" message="unconditional skip">/the/project/tests/test_cart.py:4: unconditional skip</skipped></testcase><testcase classname="tests.test_tax" name="test_is_added" /></testsuite></testsuites>'
  flaky:
    exitCode: 0
    reports:
      junit.xml: <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="0" skipped="0" tests="3"><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds" /><testcase classname="tests.test_cart" name="test_rounds" /><testcase classname="tests.test_tax" name="test_is_added" /></testsuite></testsuites>
  failing every retry:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="0" tests="3"><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds" /><testcase classname="tests.test_cart" name="test_rounds" /><testcase classname="tests.test_cart" name="test_rounds"><failure message="AssertionError: the total is off&#10;assert 4 == 5">@pytest.mark.flaky(reruns=2)
            def test_rounds():
        &gt;       assert 4 == 5, "the total is off"
        E       AssertionError: the total is off
        E       assert 4 == 5

        tests/test_cart.py:6: AssertionError</failure></testcase><testcase classname="tests.test_tax" name="test_is_added" /></testsuite></testsuites>
  module missing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="0" skipped="0" tests="3"><testcase classname="" name="tests.test_tax"><error message="collection failure">ImportError while importing test module '/the/project/tests/test_tax.py'.
        Hint: make sure your test modules/packages have valid Python names.
        Traceback:
        /tools/pytest-9.1.1_pytest-rerunfailures-16.6.1/lib/python3.15/importlib/__init__.py:88: in import_module
            return _bootstrap._gcd_import(name[level:], package, level)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        tests/test_tax.py:1: in &lt;module&gt;
            import pytest, rate
        E   ModuleNotFoundError: No module named 'rate'. Did you mean: 'trace'?</error></testcase><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds" /></testsuite></testsuites>
  module missing and failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="1" skipped="0" tests="3"><testcase classname="" name="tests.test_tax"><error message="collection failure">ImportError while importing test module '/the/project/tests/test_tax.py'.
        Hint: make sure your test modules/packages have valid Python names.
        Traceback:
        /tools/pytest-9.1.1_pytest-rerunfailures-16.6.1/lib/python3.15/importlib/__init__.py:88: in import_module
            return _bootstrap._gcd_import(name[level:], package, level)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        tests/test_tax.py:1: in &lt;module&gt;
            import pytest, rate
        E   ModuleNotFoundError: No module named 'rate'. Did you mean: 'trace'?</error></testcase><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds"><failure message="AssertionError: the total is off&#10;assert 4 == 5">def test_rounds():
        &gt;       assert 4 == 5, "the total is off"
        E       AssertionError: the total is off
        E       assert 4 == 5

        tests/test_cart.py:6: AssertionError</failure></testcase></testsuite></testsuites>
  file deleted:
    exitCode: 0
    reports:
      junit.xml: <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="0" skipped="0" tests="2"><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds" /></testsuite></testsuites>
  file emptied:
    exitCode: 0
    reports:
      junit.xml: <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="0" skipped="0" tests="2"><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds" /></testsuite></testsuites>
  setup failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="0" skipped="0" tests="3"><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds" /><testcase classname="tests.test_tax" name="test_is_added"><error message="failed on setup with &quot;AssertionError: no database&#10;assert False&quot;">@pytest.fixture
            def database():
        &gt;       assert False, "no database"
        E       AssertionError: no database
        E       assert False

        tests/test_tax.py:4: AssertionError</error></testcase></testsuite></testsuites>
  teardown failing:
    exitCode: 1
    reports:
      junit.xml: |-
        <?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="0" skipped="0" tests="3"><testcase classname="tests.test_cart" name="test_adds" /><testcase classname="tests.test_cart" name="test_rounds" /><testcase classname="tests.test_tax" name="test_is_added"><error message="failed on teardown with &quot;AssertionError: no database&#10;assert False&quot;">@pytest.fixture
            def database():
                assert True, "no database"
                yield
        &gt;       assert False, "no database"
        E       AssertionError: no database
        E       assert False

        tests/test_tax.py:6: AssertionError</error></testcase></testsuite></testsuites>
