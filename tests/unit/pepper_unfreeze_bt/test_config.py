import pytest
from pepper_unfreeze_bt.config import UnfreezeConfig
from pepper_unfreeze_bt.phrases import PHRASES
from pydantic import ValidationError


def test_unfreeze_config_language_is_case_insensitive():
    assert UnfreezeConfig(language=" french ").phrases == PHRASES["French"]


def test_unfreeze_config_text_overrides_one_phrase():
    assert UnfreezeConfig(thanks_text="Cheers.").phrases == PHRASES["English"]._replace(thanks="Cheers.")


def test_unfreeze_config_unknown_language_without_all_texts_is_rejected():
    with pytest.raises(ValidationError, match="no phrases in 'Finnish'"):
        UnfreezeConfig(language="Finnish", request_text="Anteeksi.")


def test_unfreeze_config_unknown_language_with_all_texts_is_accepted():
    config = UnfreezeConfig(language="Finnish", request_text="a", announcement_text="b", thanks_text="c")
    assert config.phrases == ("a", "b", "c")


@pytest.mark.parametrize("fields", [{"request_text": "x" * 301}, {"arms": "both"}, {"wait": 1.0}])
def test_unfreeze_config_invalid_field_is_rejected(fields):
    with pytest.raises(ValidationError):
        UnfreezeConfig(**fields)
