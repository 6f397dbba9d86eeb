"""The command line on the real core, exchanging keys and signatures with other software."""

import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization as form
from cryptography.hazmat.primitives.asymmetric import mldsa, mlkem

MESSAGE = bytes(range(256)) * 70
SIGN = "sign --key key message --signature sig"
VERIFY = "verify --public public message --signature sig"

SIGNERS = {
    "ML-DSA-44": mldsa.MLDSA44PrivateKey,
    "ML-DSA-65": mldsa.MLDSA65PrivateKey,
    "ML-DSA-87": mldsa.MLDSA87PrivateKey,
}
KEMS = {"ML-KEM-768": mlkem.MLKEM768PrivateKey, "ML-KEM-1024": mlkem.MLKEM1024PrivateKey}


@pytest.fixture(autouse=True)
def message(cli, cxx):
    Path("message").write_bytes(MESSAGE)


def save(key):
    pem = form.Encoding.PEM
    Path("key").write_bytes(key.private_bytes(pem, form.PrivateFormat.PKCS8, form.NoEncryption()))
    public = key.public_key().public_bytes(pem, form.PublicFormat.SubjectPublicKeyInfo)
    Path("public").write_bytes(public)


def load():
    key = form.load_pem_private_key(Path("key").read_bytes(), None)
    public = form.load_pem_public_key(Path("public").read_bytes())
    assert key.public_key().public_bytes_raw() == public.public_bytes_raw()
    return key, public


@pytest.mark.parametrize(
    "options", ["", pytest.param("-a Dilithium2", marks=pytest.mark.slow), "-a ML-KEM-512"]
)
def test_demo(cli, options):
    status, out, _ = cli(f"demo {options}")
    assert status == 0 and "tampered" in out


@pytest.mark.parametrize("name", SIGNERS)
@pytest.mark.parametrize("maker", ["core", "cryptography"])
def test_signatures_go_both_ways(cli, name, maker):
    if maker == "core":
        assert cli(f"keygen -a {name} --key key --public public").status == 0
    else:
        save(SIGNERS[name].generate())
    key, public = load()
    assert cli(f"{SIGN} --context firmware").status == 0
    public.verify(Path("sig").read_bytes(), MESSAGE, b"firmware")
    Path("sig").write_bytes(key.sign(MESSAGE, b"firmware"))
    assert cli(f"{VERIFY} --context firmware").status == 0
    assert cli(VERIFY).status == 1


@pytest.mark.parametrize("name", KEMS)
@pytest.mark.parametrize("maker", ["core", "cryptography"])
def test_ciphertexts_go_both_ways(cli, name, maker):
    if maker == "core":
        assert cli(f"keygen -a {name} --key key --public public").status == 0
    else:
        save(KEMS[name].generate())
    key, public = load()
    shared = cli("encaps --public public --ciphertext ct").out.strip()
    assert key.decapsulate(Path("ct").read_bytes()).hex() == shared
    shared, ciphertext = public.encapsulate()
    Path("ct").write_bytes(ciphertext)
    assert cli("decaps --key key --ciphertext ct").out.strip() == shared.hex()


def test_a_key_in_the_default_form_of_openssl_signs(cli, tool):
    def openssl(line):
        return subprocess.run([tool("openssl"), *line.split()], capture_output=True).returncode

    if openssl("genpkey -algorithm ML-DSA-65 -out key -outpubkey public"):
        pytest.skip("needs OpenSSL 3.5 or later")
    assert cli(SIGN).status == 0
    assert openssl("pkeyutl -verify -pubin -inkey public -in message -sigfile sig") == 0
    assert openssl("pkeyutl -sign -inkey key -in message -out sig") == 0
    assert cli(VERIFY).status == 0


@pytest.mark.slow
def test_generate_gives_the_same_file_for_the_same_core(cli):
    assert cli("generate -a ML-DSA-44 --operations verify,hash --name boot -o a.v").status == 0
    assert cli("generate --operations hash,verify --name boot -a ml-dsa-44 -o b.v").status == 0
    text = Path("a.v").read_text()
    assert text == Path("b.v").read_text()
    assert "module boot(" in text and "generate -a ML-DSA-44 --operations verify,hash" in text
